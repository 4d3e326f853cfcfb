package till;

import java.nio.file.Files;
import java.nio.file.Path;
import java.util.List;

/** A till. TILL_FAULT=total or TILL_FAULT=log breaks it. */
class Driver implements SystemUnderTest {
    private static final String FAULT = System.getenv("TILL_FAULT");
    private long total;
    private String label = "";

    @Override
    public OpenOutputs open(Mode mode) {
        return new OpenOutputs(mode.code() >= 1 && mode.code() <= 3 ? mode : Mode.NONE, 77);
    }

    @Override
    public AddOutputs add(long session, long amount) {
        total += amount + ("total".equals(FAULT) ? 1 : 0);
        return new AddOutputs(session == 77, total / 2);
    }

    @Override
    public EchoOutputs echo(String text, boolean match) {
        label = text;
        return new EchoOutputs(new String(text), text.codePoints().count() > 3);
    }

    @Override
    public TaxOutputs tax(double price) {
        double due = Math.rint(price * 30) / 10;
        return new TaxOutputs(due, Math.sqrt(due) / 2);
    }

    @Override
    public long total() {
        return total;
    }

    @Override
    public String label() {
        return label;
    }

    @Override
    public List<Path> logs() throws Exception {
        String records = "ms,what,n\n0,sale,1\n" + ("log".equals(FAULT) ? 2000 : 5) + ",stored,1\n";
        return List.of(Files.writeString(Path.of("it's $(a) log.csv"), records));
    }
}
