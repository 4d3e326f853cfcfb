package till;

import java.util.ArrayList;
import java.util.HashMap;
import java.util.List;
import java.util.Map;

class Driver implements SystemUnderTest {
    @SuppressWarnings("serial")
    static class EmptyOrder extends Exception {}

    @SuppressWarnings("serial")
    static class LookupError extends RuntimeException {}

    @SuppressWarnings("serial")
    static class KeyError extends LookupError {}

    private final Map<String, Long> stored = new HashMap<>();

    @Override
    public EchoOutputs echo(Sample given) {
        return new EchoOutputs(given);
    }

    @Override
    public QuoteOutputs quote(Order order, byte[] seal) throws EmptyOrder {
        if (order.items().isEmpty()) {
            throw new EmptyOrder();
        }
        var items = new ArrayList<>(order.items());
        long pieces = items.stream().mapToLong(Item::quantity).sum();
        if (System.getenv("DEPOT_FAULT") != null && items.size() > 1) {
            var item = items.get(1);
            items.set(1, new Item(item.sku(), item.quantity() + 1, item.price()));
        }
        var receipt = new byte[seal.length];
        for (int index = 0; index < seal.length; index++) {
            receipt[seal.length - 1 - index] = seal[index];
            seal[index] = 0;
        }
        order.items().clear();
        return new QuoteOutputs(new Order(items, order.gift(), order.note()), pieces, receipt);
    }

    @Override
    public void set(String key, long value) {
        stored.put(key, value);
    }

    @Override
    public GetOutputs get(String key) {
        if (!stored.containsKey(key)) {
            throw new KeyError();
        }
        return new GetOutputs(stored.get(key));
    }

    @Override
    public void delete(String key) {
        if (stored.remove(key) == null) {
            throw new KeyError();
        }
    }

    @Override
    public void misraise() throws EmptyOrder {
        throw new EmptyOrder();
    }

    @Override
    public MeasureOutputs measure() {
        return new MeasureOutputs(List.of(1.0, Double.NaN));
    }

    @Override
    public Map<String, Long> stock() {
        return stored;
    }

    @Override
    public long size() {
        return stored.size();
    }
}
