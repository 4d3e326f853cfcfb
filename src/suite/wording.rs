//! What the requirements behind a test or a rule said when it ran, in one short word that a result
//! carries. With no lock file, nothing else tells that one of them has since been reworded.
//!
//! The word holds two sums over the requirements' texts, one plain and one weighted by their ids. As in
//! a code that corrects one error (Hamming 1950), the ratio by which the sums have moved names the one
//! text that changed. If several did, it names none, and all are in doubt.

use std::collections::BTreeSet;

use rustc_hash::FxHashMap;
use sha2::{Digest, Sha256};

use crate::model::{Model, RequirementId};

pub(crate) const WORDING_PROPERTY: &str = "tspec_wording";

/// The greatest prime of five hexadecimal digits.
const MODULUS: u64 = 1_048_573;
const DIGITS: usize = 5;
const PREFIX: char = 'w';

/// One requirement's part in the sums.
struct Term {
    /// Zero if it has no text.
    text: u64,
    weight: u64,
    parents: Vec<RequirementId>,
}

pub(crate) struct Wordings(Vec<Term>);

/// Never zero.
fn hash(words: &[&str]) -> u64 {
    let digest = Sha256::digest(words.join(" "));
    digest[..6].iter().fold(0, |hash, &byte| hash << 8 | u64::from(byte)) % (MODULUS - 1) + 1
}

fn parse(wording: &str) -> Option<[u64; 2]> {
    let digits = wording.strip_prefix(PREFIX)?;
    let is_sound = digits.len() == 2 * DIGITS && digits.bytes().all(|it| it.is_ascii_hexdigit());
    let sums = u64::from_str_radix(digits, 16).ok().filter(|_| is_sound)?;
    Some([sums >> (4 * DIGITS), sums % (1 << (4 * DIGITS))])
}

/// The wording among the words of a test's name, as a runner reports it.
pub(crate) fn wording_in(name: &str) -> Option<&str> {
    name.rsplit(|next: char| !next.is_ascii_alphanumeric()).find(|word| parse(word).is_some())
}

impl Wordings {
    pub fn new(model: &Model) -> Self {
        let mut by_id = FxHashMap::<_, Vec<_>>::default();
        for (index, requirement) in model.requirements.iter().enumerate() {
            by_id.entry(&requirement.header.name).or_default().push(RequirementId(index));
        }
        let terms = model.requirements.iter().map(|requirement| {
            let id = requirement.header.name.as_str();
            // Wrapping a text anew is no rewording.
            let words = |text: &str| hash(&Vec::from_iter(text.split_whitespace().chain([id])));
            let parents = requirement.refines.iter().filter_map(|parent| by_id.get(parent));
            Term {
                text: requirement.text.as_deref().map_or(0, words),
                weight: hash(&[id]),
                parents: parents.flatten().copied().collect(),
            }
        });
        Self(terms.collect())
    }

    /// Of these requirements and all that they refine. `None` if none has a text.
    pub fn of(&self, covers: &[RequirementId]) -> Option<String> {
        let [plain, weighted] = self.sums(&self.with_ancestors(covers));
        (plain + weighted > 0).then(|| format!("{PREFIX}{plain:0DIGITS$x}{weighted:0DIGITS$x}"))
    }

    /// Those of the same requirements that may have said something else when `stated` was made.
    pub fn changed(&self, covers: &[RequirementId], stated: &str) -> Vec<RequirementId> {
        let all = self.with_ancestors(covers);
        let (Some(then), now) = (parse(stated), self.sums(&all)) else { return Vec::new() };
        if then == now {
            return Vec::new();
        }
        let [plain, weighted] = [0, 1].map(|sum| (now[sum] + 2 * MODULUS - then[sum]) % MODULUS);
        let explains = |id: &&RequirementId| self.0[id.0].weight * plain % MODULUS == weighted;
        let named: Vec<_> = all.iter().filter(explains).copied().collect();
        if named.is_empty() { Vec::from_iter(all) } else { named }
    }

    fn with_ancestors(&self, covers: &[RequirementId]) -> BTreeSet<RequirementId> {
        let (mut all, mut waiting) = (BTreeSet::new(), covers.to_vec());
        while let Some(id) = waiting.pop() {
            if all.insert(id) {
                waiting.extend(&self.0[id.0].parents);
            }
        }
        all
    }

    fn sums(&self, ids: &BTreeSet<RequirementId>) -> [u64; 2] {
        ids.iter().map(|id| &self.0[id.0]).fold([0, 0], |[plain, weighted], term| {
            [(plain + term.text) % MODULUS, (weighted + term.text * term.weight) % MODULUS]
        })
    }
}
