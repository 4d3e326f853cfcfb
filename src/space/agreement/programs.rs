//! Random well-typed expressions over every kind of structure, as text.

use fastrand::Rng;

pub(super) const DECLARATIONS: &str = r#"
    type Key = 0..=3
    type Word = ["", "a", "b", "글"]
    record Entry { key: Key, tag: Word? = none }
    fn only(entries: List<Entry>, x: Int) -> List<Entry> = [e for e in entries where e.key == x]
    fn above(numbers: List<Int>, least: Int) -> Bool = all(x > least for x in numbers)
"#;

/// What a program reads, with the letter of its kind.
pub(super) const PLACES: [(&str, char, &str); 12] = [
    ("i", 'I', "-1..=4"),
    ("o", 'O', "Key?"),
    ("l", 'L', "List<Key, 3>"),
    ("s", 'S', "Set<Key>"),
    ("z", 'S', "Set<-2..=9, 2>"),
    ("m", 'M', "Map<Key, 0..=2>"),
    ("n", 'M', "Map<-2..=9, -1..=1, 2>"),
    ("r", 'R', "Entry"),
    ("q", 'Q', "List<Entry, 2>"),
    ("u", 'U', "Set<Entry, 2>"),
    ("w", 'W', "Word"),
    ("y", 'Y', "Set<Bytes<2>, 2>"),
];

/// A kind's letter, a type for it, its constants, and its compound forms. In those, a capital
/// before a full stop or on its own stands for an operand of that kind.
pub(super) struct Kind {
    pub letter: char,
    pub declared: &'static str,
    constants: &'static str,
    forms: &'static str,
}

pub(super) const KINDS: [Kind; 11] = [
    Kind {
        letter: 'B',
        declared: "Bool",
        constants: "true; false",
        forms: "B and B; B or B; B implies B; not B; I < I; I == I; I in L; I not in S; I in M; R in Q; \
            R in U; L == L; S != S; M == M; R == R; Q == Q; U == U; O == O; O == I; has(O); O > I; \
            R.tag == W; W < W; L in Y; I in [I, I]; R in [R, R]; I in I..=I; above(L, I); \
            all(B for x in L); any(B for x in S where B); all(B for x in M); any(B for e in Q); \
            all(B for e in U where B); any(B for x in Key); contains(W, W)",
    },
    Kind {
        letter: 'I',
        declared: "Int",
        constants: "0; 1; 2; 3; 5",
        forms: "I + I; I - I; I * I; I / I; min(I, I); len(L); len(S); len(M); len(Q); len(U); len(Y); \
            len(W); L[I]; M[I]; R.key; O + 0; count(B for x in L); sum(I for x in S); \
            sum(I for e in Q where B); if B then I else I",
    },
    Kind {
        letter: 'O',
        declared: "Int?",
        constants: "o",
        forms: "if B then I else none; if B then O else O",
    },
    Kind {
        letter: 'L',
        declared: "List<Int>",
        constants: "[1]; [2, 0, 2]; b\"\\x00\\x03\"; take([1], 0)",
        forms: "[I]; [I, I]; L + L; take(L, I); drop(L, I); L - S; [I for x in L]; [I for x in L where B]; \
            [I for x in S]; [I for x in M where B]; [I for e in U]; [x for x in min(I, 2)..=len(L)]; \
            [len(x) for x in Y]; if B then L else L",
    },
    Kind {
        letter: 'S',
        declared: "Set<Int>",
        constants: "{1}; {3, 0, 7}",
        forms: "{I}; {I, I}; S + S; S - S; S & S; keys(M); {I for x in L}; {I for x in S where B}; \
            {I for e in Q}; if B then S else S",
    },
    Kind {
        letter: 'M',
        declared: "Map<Int, Int>",
        constants: "{1: 2}; {0: 0, 3: 1}",
        forms: "{I: I}; M + M; M - S; {I: I for x in L}; {x: I for x in S where B}; {I: I for e in U}; \
            if B then M else M",
    },
    Kind {
        letter: 'R',
        declared: "Entry",
        constants: "Entry(key: 1); Entry(key: 2, tag: \"a\")",
        forms: "Entry(key: I); Entry(key: I, tag: W); Entry(key: I, tag: R.tag); Q[I]; if B then R else R",
    },
    Kind {
        letter: 'Q',
        declared: "List<Entry>",
        constants: "[Entry(key: 0)]",
        forms: "[R]; Q + Q; take(Q, I); drop(Q, I); Q - U; only(Q, I); [R for e in U]; [R for x in L where B]; \
            if B then Q else Q",
    },
    Kind {
        letter: 'U',
        declared: "Set<Entry>",
        constants: "{Entry(key: 0), Entry(key: 0, tag: \"\")}",
        forms: "{R}; U + U; U - U; U & U; {R for e in Q where B}; if B then U else U",
    },
    Kind {
        letter: 'W',
        declared: "String",
        constants: "\"a\"; \"글\"",
        forms: "W + W; text(I); R.tag + \"\"; if B then W else W",
    },
    Kind {
        letter: 'Y',
        declared: "Set<List<Int>>",
        constants: "{[1], [1, 0], [0, 2]}",
        forms: "{L}; {L, L}; Y + Y; Y - Y",
    },
];

/// An expression of a kind. It may read `names`, each of which comes with the letter of its own.
pub(super) fn write(
    letter: char,
    depth: usize,
    names: &[(&str, char)],
    random: &mut Rng,
) -> String {
    let kind = KINDS.iter().find(|kind| kind.letter == letter).unwrap();
    let pick =
        |random: &mut Rng, from: Vec<&str>| from[random.usize(..from.len())].trim().to_owned();
    if depth == 0 || random.usize(..8) == 0 {
        let own = names.iter().filter(|name| name.1 == letter).flat_map(|name| [name.0; 4]);
        let constants =
            kind.constants.split(';').filter(|it| *it != "o" || names.contains(&("o", 'O')));
        let leaves: Vec<_> = own.chain(constants).collect();
        return if leaves.is_empty() {
            "if true then 1 else none".to_owned()
        } else {
            pick(random, leaves)
        };
    }
    let form = pick(random, kind.forms.split(';').collect());
    let source =
        form.find(" for ").map_or(0..0, |start| start..form.find(" where ").unwrap_or(form.len()));
    let member =
        [("x", 'I'), ("e", 'R')].into_iter().find(|it| form.contains(&format!(" for {} ", it.0)));
    let inside: Vec<_> =
        names.iter().copied().chain(member.into_iter().flat_map(|it| [it; 3])).collect();
    let expand = |(at, letter): (usize, char)| {
        let is_word = form[at + letter.len_utf8()..].starts_with(char::is_alphabetic);
        match letter.is_ascii_uppercase() && !is_word {
            true => format!(
                "({})",
                write(
                    letter,
                    depth - 1,
                    if source.contains(&at) { names } else { &inside },
                    random
                )
            ),
            false => letter.to_string(),
        }
    };
    form.char_indices().map(expand).collect()
}
