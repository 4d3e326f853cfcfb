package till;

import java.nio.file.Files;
import java.nio.file.Path;
import java.util.List;

/** The system of probe.tspec. */
class Driver implements SystemUnderTest {
    private final Path log = Path.of("log.csv");
    private long ticks, left = 100;

    public EchoOutputs echo(String text) { return new EchoOutputs(text); }
    public PairOutputs pair(long a, long b) { return new PairOutputs(a, b); }
    public RealOutputs real(double a) { return new RealOutputs(a); }
    public TenthsOutputs tenths(double a) { return new TenthsOutputs(a); }
    public NotANumberOutputs notANumber() { return new NotANumberOutputs(Double.NaN); }
    public void crash() { throw new IllegalStateException("broken"); }
    public void idle() {}
    public void writeLog(String text) throws Exception { Files.writeString(log, text); }
    public SplitOutputs split(long n) { return new SplitOutputs(n, n); }
    public PopOutputs pop() { left--; return new PopOutputs(1); }
    public TakeOutputs take(long handle) { return new TakeOutputs(handle % 2 == 1); }
    public long ticks() { return ++ticks; }
    public long left() { return left; }
    public List<Path> logs() { return List.of(log); }
}
