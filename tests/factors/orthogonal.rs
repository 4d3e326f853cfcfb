use std::collections::HashMap;

use crate::checker::*;
use crate::support::{generate, tspec};

/// Asserts that every tuple appears in proportion to its levels, and returns the array's name and balance.
fn design(shape: &[(usize, usize)], strength: usize) -> String {
    let sizes: Vec<_> = shape.iter().flat_map(|&(levels, count)| vec![levels; count]).collect();
    let suite =
        &generate(&block(&sizes, &format!("design orthogonal strength {strength}")), &[])[0];
    let (rows, name) = (rows(suite), suite["array"].as_str().unwrap());
    assert!(name.starts_with(&format!("L{}(", rows.len())), "{name}");
    let shares = |factor: usize| {
        Vec::from_iter(
            (0..sizes[factor]).map(|level| rows.iter().filter(|row| row[factor] == level).count()),
        )
    };
    let shares: Vec<_> = (0..sizes.len()).map(shares).collect();
    for set in all_sets(sizes.len(), strength) {
        let mut counts = HashMap::<Row, usize>::new();
        rows.iter().for_each(|row| {
            *counts.entry(set.iter().map(|&of| row[of]).collect()).or_default() += 1
        });
        assert_eq!(
            counts.len(),
            set.iter().map(|&of| sizes[of]).product::<usize>(),
            "{name} {set:?}"
        );
        for (levels, count) in counts {
            let expected: usize =
                set.iter().zip(levels).map(|(&of, level)| shares[of][level]).product();
            assert_eq!(count * rows.len().pow(strength as u32 - 1), expected, "{name} {set:?}");
        }
    }
    let is_balanced = shares.iter().all(|shares| shares.iter().all(|share| *share == shares[0]));
    assert_eq!(suite["balance"], if is_balanced { "balanced" } else { "proportional" }, "{name}");
    format!("{name}{}", if is_balanced { "" } else { " proportional" })
}

/// `L18(2^1 3^7)` as its numbers of levels, each with its number of columns.
fn shape(name: &str) -> Vec<(usize, usize)> {
    let powers = name.split(['(', ')']).nth(1).unwrap().split(' ');
    let power = |(levels, count): (&str, &str)| (levels.parse().unwrap(), count.parse().unwrap());
    powers.map(|text| power(text.split_once('^').unwrap())).collect()
}

#[track_caller]
fn assert_filled(strength: usize, names: &[&str]) {
    for name in names {
        assert_eq!(design(&shape(name), strength), *name);
    }
}

#[test]
fn the_budget_query_is_the_papers_l9() {
    let run = tspec(&["gen", "examples/budget", "--emit", "json"]).succeeds();
    let rows = cells(&run.says("L9(3^4), proportional").json()["suites"][0]);
    let levels = [
        ["Annual", "Monthly", "Annual"],
        ["Sale", "Purchase", "Transmission"],
        ["Province", "City", "State grid"],
        ["Reported", "Issued", "Reported"],
    ];
    let table = ["1111", "1222", "1333", "2123", "2231", "2312", "3132", "3213", "3321"];
    let spell = |row: &str| {
        Vec::from_iter(row.bytes().zip(levels).map(|(digit, of)| of[usize::from(digit - b'1')]))
    };
    assert_eq!(rows, table.map(spell));
}

#[test]
fn galois_fields() {
    assert_filled(
        2,
        &[
            "L4(2^3)",
            "L8(2^7)",
            "L9(3^4)",
            "L16(2^15)",
            "L16(4^5)",
            "L25(5^6)",
            "L27(3^13)",
            "L32(2^31)",
            "L49(7^8)",
            "L64(4^21)",
            "L64(8^9)",
            "L81(3^40)",
            "L81(9^10)",
            "L121(11^12)",
            "L256(16^17)",
        ],
    );
    assert_eq!(design(&[(25, 4)], 2), "L625(25^26)");
    assert_eq!(design(&[(27, 4)], 2), "L729(27^28)");
}

#[test]
fn hadamard_matrices() {
    assert_filled(
        2,
        &[
            "L12(2^11)",
            "L20(2^19)",
            "L24(2^23)",
            "L28(2^27)",
            "L36(2^35)",
            "L44(2^43)",
            "L52(2^51)",
        ],
    );
}

#[test]
fn difference_schemes_and_column_replacement() {
    assert_filled(
        2,
        &[
            "L8(2^4 4^1)",
            "L16(2^9 4^2)",
            "L16(2^8 8^1)",
            "L18(2^1 3^7)",
            "L18(3^6 6^1)",
            "L24(2^12 12^1)",
            "L27(3^9 9^1)",
            "L32(2^4 4^9)",
            "L36(2^11 3^12)",
            "L50(2^1 5^11)",
            "L54(2^1 3^25)",
            "L98(2^1 7^15)",
            "L162(2^1 9^19)",
            "L108(2^11 3^48)",
        ],
    );
}

#[test]
fn higher_strengths() {
    assert_filled(
        3,
        &[
            "L8(2^4)",
            "L16(2^8)",
            "L24(2^12)",
            "L27(3^4)",
            "L64(4^6)",
            "L125(5^6)",
            "L216(6^4)",
            "L512(8^10)",
        ],
    );
    assert_filled(3, &["L81(3^8)"]);
    assert_filled(6, &["L64(2^7)", "L256(2^9)"]);
    assert_filled(4, &["L16(2^5)", "L128(2^11)", "L256(4^5)", "L625(5^6)"]);
}

#[test]
fn the_smallest_array_that_fits_is_chosen() {
    assert_eq!(design(&[(2, 5)], 2), "L8(2^7)");
    assert_eq!(design(&[(2, 1), (3, 1)], 2), "L6(2^1 3^1)");
    assert_eq!(design(&[(3, 7)], 2), "L18(2^1 3^7)");
    assert_eq!(design(&[(3, 5)], 2), "L16(4^5) proportional");
    assert_eq!(design(&[(2, 2), (3, 2), (4, 2)], 2), "L16(2^3 4^4) proportional");
    assert_eq!(design(&[(6, 4)], 2), "L49(7^8) proportional");
    assert_eq!(design(&[(1, 2), (3, 3)], 2), "L9(3^4)");
    assert_eq!(design(&[(2, 1), (4, 2)], 1), "L4(4^3)");
}

#[test]
fn random_shapes_are_orthogonal() {
    let mut random = fastrand::Rng::with_seed(1);
    for round in 0..25 {
        let shape: Vec<_> = (0..3).map(|_| (random.usize(2..=6), random.usize(1..=4))).collect();
        design(&shape, if round % 12 == 0 { 3 } else { 2 });
    }
}

#[test]
fn rows_with_invalid_levels_follow_the_array() {
    let text = block(&[2, 2], "factor f2: [0, 1] invalid [2]\ndesign orthogonal");
    let rows = rows(&generate(&text, &[])[0]);
    assert_eq!(
        Vec::from_iter(rows.iter().map(|row| row[2] == 2)),
        [false, false, false, false, true, true]
    );
}
