//! Which of a row of conjunctions binds tighter, in either language.
//!
//! The wording decides where it can. Where it cannot, `and` binds tighter than `or`, and the other
//! reading is reported.

use super::{Analysis, Junction, Tree};

/// From tightest to loosest.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord)]
pub(super) enum Level {
    /// "Either … or", "both … and".
    Paired,
    /// The two sides share a subject.
    Predicate,
    Clause,
    /// The conjunction has a comma.
    Comma,
    /// The cue is said again: "or if".
    Cue,
}

#[derive(Clone, Copy, Debug, PartialEq)]
pub(super) struct Joint {
    /// `None` for a bare comma, which stands for the conjunction that ends its list.
    pub junction: Option<Junction>,
    pub level: Level,
}

/// `joints[i]` stands between `parts[i]` and `parts[i + 1]`.
pub(super) fn combine(parts: &[Tree], joints: &[Joint], analysis: &mut Analysis) -> Tree {
    let mut following = (Junction::And, Level::Comma);
    let mut resolved = vec![following; joints.len()];
    for (index, joint) in joints.iter().enumerate().rev() {
        following = joint.junction.map_or(following, |junction| (junction, joint.level));
        resolved[index] = following;
    }
    group(parts, &resolved, analysis)
}

fn group(parts: &[Tree], joints: &[(Junction, Level)], analysis: &mut Analysis) -> Tree {
    let Some(loosest) = joints.iter().map(|&(_, level)| level).max() else {
        return parts[0].clone();
    };
    let (mut operands, mut junctions, mut start) = (Vec::new(), Vec::new(), 0);
    for end in 0..parts.len() {
        if joints.get(end).is_none_or(|&(_, level)| level == loosest) {
            operands.push(group(&parts[start..=end], &joints[start..end], analysis));
            junctions.extend(joints.get(end).map(|&(junction, _)| junction));
            start = end + 1;
        }
    }
    if junctions.iter().all(|&junction| junction == junctions[0]) {
        return Tree::joined(junctions[0], operands);
    }
    // In "A, or B, and C" the commas close what went before, so the last conjunction is the loosest.
    let outer = if loosest == Level::Comma { junctions[junctions.len() - 1] } else { Junction::Or };
    let taken = split_at(outer, &operands, &junctions);
    analysis.readings(&taken, &split_at(outer.dual(), &operands, &junctions));
    taken
}

fn split_at(outer: Junction, operands: &[Tree], junctions: &[Junction]) -> Tree {
    let mut groups = vec![vec![operands[0].clone()]];
    for (&junction, operand) in junctions.iter().zip(&operands[1..]) {
        match groups.last_mut() {
            Some(group) if junction != outer => group.push(operand.clone()),
            _ => groups.push(vec![operand.clone()]),
        }
    }
    Tree::joined(outer, groups.into_iter().map(|group| Tree::joined(outer.dual(), group)).collect())
}
