//! An action's cause-effect graph: causes, gates, requirements and effects, from left to right.

use crate::draw::{Direction, Drawing, Head, Mark, Shape};
use crate::model::{ActionId, Model};
use crate::space::requirements::{Formula, Graph};

pub(crate) fn draw(model: &Model, action: ActionId) -> Drawing {
    let graph = Graph::of(model, action);
    let mut drawing = Drawing::new(&model[action].header.name, Direction::Right);
    // The causes are the first nodes, and the effects the next.
    for cause in &graph.causes {
        drawing.node(cause.condition.spell(model), Shape::Box);
    }
    let effect_node = |effect: usize| graph.causes.len() + effect;
    for effect in &graph.effects {
        let node = drawing.node(effect.condition.spell(model), Shape::Box);
        drawing.nodes[node].mark = Mark::Accent;
    }
    for (index, cause) in graph.causes.iter().enumerate() {
        for &effect in &cause.sources {
            drawing.edge(effect_node(effect), index, "").dashed = true;
        }
    }
    for decision in &graph.decisions {
        let requirement = &model[decision.requirement];
        let node = drawing.node(format!("#{}", requirement.header.name), Shape::Rounded);
        drawing.nodes[node].tooltip = requirement.text.clone().unwrap_or_default();
        if !matches!(decision.formula, Formula::Constant(true)) {
            wire(&mut drawing, &decision.formula, node, false);
        }
        for (effects, head) in
            [(&decision.then, Head::Arrow), (&decision.otherwise, Head::Negation)]
        {
            for &effect in effects {
                drawing.edge(node, effect_node(effect), "").head = head;
            }
        }
    }
    drawing
}

fn wire(drawing: &mut Drawing, formula: &Formula, to: usize, is_negated: bool) {
    let mut gate = |word: &str, operands: Vec<&Formula>| {
        let node = drawing.node(word, Shape::Circle);
        operands.into_iter().for_each(|operand| wire(drawing, operand, node, false));
        node
    };
    let from = match formula {
        Formula::Not(operand) => return wire(drawing, operand, to, !is_negated),
        Formula::Cause(cause) => *cause,
        Formula::Constant(value) => gate(&value.to_string(), Vec::new()),
        Formula::And(operands) => gate("and", operands.iter().collect()),
        Formula::Or(operands) => gate("or", operands.iter().collect()),
        Formula::Xor(first, second) => gate("xor", vec![&**first, &**second]),
    };
    drawing.edge(from, to, "").head = if is_negated { Head::Negation } else { Head::Arrow };
}
