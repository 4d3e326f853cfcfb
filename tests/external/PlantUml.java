import java.nio.charset.StandardCharsets;
import java.util.Map;
import net.sourceforge.plantuml.SourceStringReader;
import net.sourceforge.plantuml.abel.Entity;
import net.sourceforge.plantuml.abel.Link;
import net.sourceforge.plantuml.json.Json;
import net.sourceforge.plantuml.json.JsonArray;
import net.sourceforge.plantuml.json.JsonValue;
import net.sourceforge.plantuml.statediagram.StateDiagram;

/** Prints the states, regions and arrows that PlantUML finds in each diagram. */
public class PlantUml {
    static final Map<String, String> KINDS =
            Map.of("CIRCLE_START", "start", "CIRCLE_END", "end", "CONCURRENT_STATE", "region", "NOTE", "note");

    static String id(Entity entity) {
        return entity.isRoot() ? "" : entity.getQuark().getQualifiedName();
    }

    static JsonValue read(String text) {
        Object found = new SourceStringReader(text).getBlocks().get(0).getDiagram();
        if (!(found instanceof StateDiagram diagram)) {
            return Json.NULL;
        }
        JsonArray states = new JsonArray();
        for (var quark : diagram.quarks()) {
            Entity entity = quark.getData();
            if (entity != null && !entity.isRoot()) {
                String type = entity.isGroup() ? entity.getGroupType().name() : entity.getLeafType().name();
                String parent = id(entity.getParentContainer());
                states.add(Json.array(id(entity), entity.getName(), parent, KINDS.getOrDefault(type, "plain")));
            }
        }
        JsonArray arrows = new JsonArray();
        for (Link link : diagram.getLinks()) {
            // A link that is drawn upward or leftward is stored with its ends swapped.
            Link own = link.isInverted() ? link.getInv() : link;
            if (!link.isInvis() && !link.isHidden()) {
                arrows.add(Json.array(id(own.getEntity1()), id(own.getEntity2()), link.getLabel().toString()));
            }
        }
        return Json.object().add("states", states).add("arrows", arrows);
    }

    public static void main(String[] arguments) throws Exception {
        JsonArray results = new JsonArray();
        for (JsonValue text : Json.parse(new String(System.in.readAllBytes(), StandardCharsets.UTF_8)).asArray()) {
            results.add(read(text.asString()));
        }
        System.out.println(results);
    }
}
