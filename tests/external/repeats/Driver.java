package till;

/** The call whose number is in PUMP_FAULT gives a wrong result. */
class Driver implements SystemUnderTest {
    private long count;
    private long top;
    private double level;

    private int error() {
        count++;
        return Long.toString(count).equals(System.getenv("PUMP_FAULT")) ? 1 : 0;
    }

    @Override
    public PushOutputs push(long size) {
        top = size;
        return new PushOutputs(size + error());
    }

    @Override
    public PopOutputs pop() {
        return new PopOutputs(top + error(), "top");
    }

    @Override
    public DoseOutputs dose(double rate, long pause) {
        level += 0.01 * (100 - level);
        return new DoseOutputs(rate, pause, level + error());
    }

    @Override
    public long calls() {
        return count;
    }

    @Override
    public void tearDown() {}
}
