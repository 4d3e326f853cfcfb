package till;

/** The system of tank.tspec. */
class Driver implements SystemUnderTest {
    Driver() { breakAt("set-up"); }

    public FillOutputs fill() { return new FillOutputs(5); }
    public PeekOutputs peek() { return new PeekOutputs(5 + fault("peek")); }
    public SealOutputs seal() { return new SealOutputs(0); }
    public void tearDown() { breakAt("tear-down"); }

    public DrainOutputs drain() {
        breakAt("crash");
        return new DrainOutputs(fault("drain"));
    }

    private static int fault(String place) { return place.equals(System.getenv("FAULT")) ? 1 : 0; }

    private static void breakAt(String place) {
        if (fault(place) == 1) {
            throw new AssertionError("broken");
        }
    }
}
