//! Tells which aims a step meets.

use super::{Aim, Event, Simulation, Spot};
use crate::engine::{Program, interpret};
use crate::ir::Node;

/// The conditions of a routine are compiled once so many steps have been looked at.
const LOOKS_BEFORE_COMPILING: u32 = 2000;

#[derive(Default)]
struct Post {
    aims: Vec<usize>,
    conditions: Vec<Node>,
    looks: u32,
    program: Option<Program>,
}

pub(crate) struct Watch {
    /// By spot.
    posts: Vec<Post>,
    pub hits: Vec<usize>,
}

impl Watch {
    /// Each aim comes with the number that it goes by.
    pub fn new<'m>(simulation: &Simulation, aims: impl Iterator<Item = (usize, &'m Aim)>) -> Self {
        let mut posts: Vec<_> = simulation.offers.iter().map(|_| Post::default()).collect();
        for (number, aim) in aims {
            for (spot, event) in &aim.events {
                if let Event::Meets(condition) = event {
                    posts[*spot].aims.push(number);
                    posts[*spot].conditions.push(condition.clone());
                }
            }
        }
        Self { posts, hits: Vec::new() }
    }

    /// Adds to `hits` those of the aims that are wanted and met in a routine's slots.
    #[inline]
    pub fn look(
        &mut self,
        simulation: &Simulation,
        spot: Spot,
        slots: &[i64],
        is_wanted: impl Fn(usize) -> bool,
    ) {
        let (post, texts) = (&mut self.posts[spot], &simulation.automaton.texts);
        post.looks = post.looks.saturating_add(1);
        if post.looks == LOOKS_BEFORE_COMPILING && !post.aims.is_empty() {
            post.program =
                Program::compile(post.conditions.clone(), simulation.job.options.engine).ok();
        }
        for (index, &aim) in post.aims.iter().enumerate().filter(|(_, aim)| is_wanted(**aim)) {
            let word = match &post.program {
                Some(program) => program.evaluate(index, slots, texts),
                None => interpret(&post.conditions[index], slots, texts),
            };
            self.hits.extend(word.is_ok_and(|word| word != 0).then_some(aim));
        }
    }
}
