//! The JSON that `docs/schemas/prose.json` describes.

use indexmap::IndexSet;
use serde_json::{Value, json};

use crate::diagnostic::Sources;
use crate::import::prose::language::{Clause, Language, Tree};
use crate::import::prose::{Effect, Formula, Implication, Kind, Reading, Sentence};
use crate::options::Word;
use crate::syntax::Literal;

pub(crate) fn json(reading: &Reading, sources: &Sources) -> Value {
    let sentences: Value = reading.sentences.iter().map(|found| sentence(found, sources)).collect();
    let kinds = Kind::ALL.iter().map(|&kind| (kind.word(), reading.count(kind)));
    let summary: Value = kinds.chain([("with-unread-cues", reading.with_unread_cues())]).collect();
    json!({"format": 1, "sentences": sentences, "summary": summary})
}

fn sentence(sentence: &Sentence, sources: &Sources) -> Value {
    let (text, analysis) = (&sentence.passage.text, &sentence.analysis);
    let mut implications = sentence.implications.iter().map(|found| implication(found, sentence));
    let none = || json!({"causes": [], "effects": [], "formula": null, "negated_effects": []});
    let split = analysis.tree.iter().flat_map(Tree::parts).find_map(|part| match part {
        Tree::Conditional(found) => {
            Some((&text[found.condition.clone()], &text[found.result.clone()]))
        }
        _ => None,
    });
    let clauses = sentence
        .clauses()
        .into_iter()
        .zip(&sentence.nodes)
        .map(|(found, node)| clause(found, *node, sentence));
    let morphemes = analysis.morphemes.iter().map(
        |found| json!({"form": found.form, "tag": found.tag, "word": text[found.span.clone()]}),
    );
    let warnings = sentence.warnings.iter().map(
        |found| json!({"code": found.code.name, "message": found.message, "notes": found.notes}),
    );
    let start = json!({"line": sources.line(sentence.span), "text": text});
    let first = implications.next().unwrap_or_else(none);
    let end = json!({
        "further": implications.collect::<Value>(),
        "id": sentence.id,
        "kind": sentence.kind().word(),
        "language": if analysis.language == Language::Korean { "ko" } else { "en" },
        "condition": split.map(|(condition, _)| condition),
        "result": split.map(|(_, result)| result),
        "clauses": clauses.collect::<Value>(),
        "morphemes": morphemes.collect::<Value>(),
        "notes": analysis.notes,
        "unread_cues": sentence.unread_cues().collect::<Value>(),
        "warnings": warnings.collect::<Value>(),
    });
    [start, first, end]
        .iter()
        .filter_map(Value::as_object)
        .flatten()
        .map(|(key, value)| (key.clone(), value.clone()))
        .collect()
}

fn implication(implication: &Implication, sentence: &Sentence) -> Value {
    let clauses = sentence.clauses();
    let statement = |clause: usize| clauses[clause].statement.as_str();
    let causes: IndexSet<_> = implication.condition.leaves().into_iter().map(statement).collect();
    let numbered = implication
        .condition
        .map(&|clause| causes.get_index_of(statement(clause)).unwrap_or_default());
    let texts =
        |effects: &[Effect]| effects.iter().map(|effect| statement(effect.leaf)).collect::<Value>();
    let negated = |effects: &[Effect]| {
        (0..effects.len()).filter(|&index| !effects[index].holds).collect::<Value>()
    };
    let Implication { then, otherwise, .. } = implication;
    let mut value = json!({"causes": causes.iter().copied().collect::<Value>(), "effects": texts(then), "formula": formula(&numbered), "negated_effects": negated(then)});
    if !otherwise.is_empty() {
        value["otherwise"] =
            json!({"effects": texts(otherwise), "negated_effects": negated(otherwise)});
    }
    value
}

fn formula(whole: &Formula) -> String {
    let operand = |part: &Formula| match part {
        Formula::Joined(..) => format!("({})", formula(part)),
        _ => formula(part),
    };
    match whole {
        Formula::Leaf(cause) => format!("c{cause}"),
        Formula::Not(inner) => format!("not {}", operand(inner)),
        Formula::Joined(junction, parts) => {
            parts.iter().map(operand).collect::<Vec<_>>().join(&format!(" {} ", junction.word()))
        }
    }
}

fn clause(clause: &Clause, node: Option<usize>, sentence: &Sentence) -> Value {
    let span = sentence.place(clause.span.clone());
    let comparison = clause.comparison.as_ref().map(|comparison| {
        let bounds = comparison.bounds.iter().map(|(relation, amount)| {
            let (units, scale) = (amount.units, amount.scale);
            format!("{} {}", relation.symbol(), if scale == 0 { Literal::Int(units) } else { Literal::Decimal { units, scale } })
        });
        json!({"quantity": comparison.quantity, "unit": comparison.unit(), "bounds": bounds.collect::<Value>()})
    });
    json!({
        "text": clause.statement,
        "active": clause.active,
        "negated": clause.is_negated,
        "start": span.start,
        "end": span.end,
        "node": node.map(|node| node + 1),
        "comparison": comparison,
        "within_ns": clause.deadline.as_ref().map(|deadline| deadline.nanoseconds),
    })
}
