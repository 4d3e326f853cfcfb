//! The fields of a record as factors, and collections as levels.

use std::collections::BTreeSet;

use serde_json::Value as Json;

use crate::{calls, list, suite};

#[test]
fn the_fields_of_a_record_are_covered_in_pairs() {
    let spec = r#"
        record Address { country: ["KR", "DE", "US"], is_remote: Bool }
        record Parcel { to: Address, weights: List<1..=30, 3>, note: String? }
        action ship(parcel: Parcel, express: Bool) -> (pieces: Int) require not (parcel.to.is_remote and express)
        requirement #S for ship { then pieces == len(parcel.weights) }
        factors Parcels for ship {
            factor parcel.note: [none, "fragile"]
            require parcel.to.country == "US" implies len(parcel.weights) < 3
            include (parcel.to.country: "DE", parcel.note: "fragile", express: true)
        }"#;
    let calls = calls(&suite(spec, "Parcels"));
    let row = |inputs: &Json| {
        let parcel = &inputs["parcel"];
        [
            &parcel["to"]["country"],
            &parcel["to"]["is_remote"],
            &parcel["weights"],
            &parcel["note"],
            &inputs["express"],
        ]
        .map(Json::to_string)
    };
    let rows: Vec<_> = calls.iter().map(|call| row(&call.inputs)).collect();
    let levels = |factor: usize| rows.iter().map(|row| &row[factor][..]).collect::<BTreeSet<_>>();
    assert_eq!([0, 1, 3, 4].map(|factor| levels(factor).len()), [3, 2, 2, 2]);
    assert_eq!(Vec::from_iter(levels(2)), ["[1,2,15]", "[1]", "[30,30]", "[]"]);
    for (one, other) in (0..5).flat_map(|one| (one + 1..5).map(move |other| (one, other))) {
        for pair in
            levels(one).into_iter().flat_map(|it| levels(other).into_iter().map(move |to| (it, to)))
        {
            let is_refused = matches!(
                (one, other, pair),
                (1, 4, ("true", "true")) | (0, 2, ("\"US\"", "[1,2,15]"))
            );
            assert_eq!(
                rows.iter().any(|row| (&row[one][..], &row[other][..]) == pair),
                !is_refused,
                "{pair:?}"
            );
        }
    }
    assert!(
        rows.iter().any(|row| [&row[0], &row[3], &row[4]] == ["\"DE\"", "\"fragile\"", "true"])
    );
    for call in calls {
        assert!(
            call.expects(&format!("pieces == {}", list(&call.inputs["parcel"]["weights"]).len()))
        );
    }
}

#[test]
fn a_collection_that_is_no_level_is_not_called_impossible() {
    let spec = "factors F {
        factor size: 0..=3
        factor is_urgent: Bool
        factor items: List<0..=9, 3>
        require len(items) == size and sum(x for x in items) == 7 * size
    }";
    let suite = suite(spec, "F");
    let sizes: BTreeSet<_> =
        list(&suite["tests"]).iter().map(|test| list(&test["row"]["items"]).len()).collect();
    assert_eq!(Vec::from_iter(sizes), [0, 1, 2, 3]);
}

#[test]
fn a_level_that_no_usual_shape_suits_gets_a_row() {
    let spec = "action g(xs: List<0..=9, 3>, b: Bool) -> (y: Int)
        factors F for g { require b implies sum(x for x in xs) == 20 }";
    assert!(crate::calls(&crate::suite(spec, "F")).iter().any(|call| call.inputs["b"] == true));
}
