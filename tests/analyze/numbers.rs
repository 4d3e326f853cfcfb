//! Effects of factors on a measurement.

use serde_json::json;

use crate::support::Scratch;
use crate::{analyze, finding, items};

const SPEC: &str =
    r#"factors F { factor a: ["x", "<y>"] factor n: [1, 2, 3] require a == "x" or n < 3 }"#;
/// 10, and 4 more for `<y>`, and 3 for each of n.
const EXACT: &str = "a,n,result\nx,1,13\nx,2,16\nx,3,19\n<y>,1,17\n<y>,2,20\n";

#[test]
fn a_two_by_two_design_has_the_textbook_table() {
    let spec = "factors F { factor a: Bool factor b: Bool }";
    let found = finding(
        &analyze(spec, "a,b,y\nfalse,false,1\nfalse,true,3\ntrue,false,5\ntrue,true,11\n", &[])
            .succeeds(),
    );
    let ranges =
        items(&found["ranges"]).iter().map(|factor| json!([factor["range"], factor["rank"]]));
    assert_eq!(ranges.collect::<Vec<_>>(), [json!([6.0, 1]), json!([4.0, 2])]);
    let anova = &found["anova"];
    assert_eq!(anova["residual"], json!({"df": 1, "sum_of_squares": 4.0}));
    for (factor, squares) in items(&anova["factors"]).iter().zip([36.0_f64, 16.0]) {
        assert_eq!([&factor["sum_of_squares"], &factor["f"]], [squares, squares / 4.0]);
        // With one degree of freedom each, the root of F has a Cauchy distribution.
        let p = 1.0 - (squares / 4.0).sqrt().atan() * std::f64::consts::FRAC_2_PI;
        assert!((factor["p"].as_f64().unwrap() - p).abs() < 1e-10);
    }
}

#[test]
fn the_best_row_meets_the_constraints() {
    let found = finding(&analyze(SPEC, EXACT, &[]).succeeds());
    assert_eq!(
        found["highest"],
        json!({"row": {"a": "<y>", "n": 2}, "predicted": 20.0, "proved": true})
    );
    assert_eq!(found["lowest"]["row"], json!({"a": "x", "n": 1}));
    let estimates: Vec<_> =
        items(&found["regression"]["terms"]).iter().map(|term| term["estimate"].clone()).collect();
    assert_eq!(estimates, [10.0, 4.0, 3.0]);
    assert!(
        found["anova"]["factors"][0]["f"].is_null(),
        "an exact fit has no error to compare with"
    );
}

#[test]
fn factors_that_move_together_get_no_credit() {
    let found = finding(&analyze(SPEC, "a,n,y\nx,1,1\nx,1,2\n<y>,2,7\n<y>,2,9\n", &[]).succeeds());
    assert_eq!(found["anova"]["confounded"], true);
    assert!(
        items(&found["anova"]["factors"])
            .iter()
            .all(|factor| factor["df"] == 0 && factor["p"].is_null())
    );
    assert!(found["highest"]["predicted"].is_null());
}

#[test]
fn every_format_copes_with_degenerate_results() {
    let scratch = Scratch::with_spec(SPEC);
    for results in [
        "x,1,5\n<y>,2,5",
        "x,1,0\nx,2,0",
        "x,1,1e300\nx,2,-1e300\nx,3,1e308",
        "x,1,1e-300\nx,2,2e-300",
    ] {
        scratch.write("r.csv", format!("a,n,y\n{results}"));
        for format in ["text", "json", "svg"] {
            let run = scratch.tspec(&["analyze", "spec.tspec", "r.csv", "--emit", format]);
            assert!(!run.stdout.contains("NaN") && !run.stdout.contains("inf"), "{}", run.stdout);
            run.exits(if results.contains("e308") { 2 } else { 0 });
        }
    }
}

#[test]
fn the_plot_has_a_point_at_each_level_s_mean() {
    let scratch = Scratch::with_spec(SPEC);
    let svg = scratch
        .write("r.csv", EXACT)
        .tspec(&["analyze", "spec.tspec", "r.csv", "--emit", "svg"])
        .succeeds()
        .stdout;
    let document = roxmltree::Document::parse(&svg).unwrap();
    assert!(
        document.descendants().any(|node| node.has_tag_name("text") && node.text() == Some("<y>"))
    );
    let points = document.descendants().filter(|node| node.has_tag_name("circle"));
    let depths: Vec<f64> =
        points.map(|point| point.attribute("cy").unwrap().parse().unwrap()).collect();
    let means = [16.0, 18.5, 15.0, 18.0, 19.0];
    let scale = (depths[2] - depths[4]) / 4.0;
    assert!(scale > 0.0 && depths.len() == means.len());
    assert!(
        depths
            .iter()
            .zip(means)
            .all(|(depth, mean)| (depths[2] - depth - (mean - 15.0) * scale).abs() < 0.2)
    );
}

#[test]
fn the_report_reads_well() {
    let scratch = Scratch::with_spec(SPEC);
    scratch.write("r.csv", "a,n,ms,result,remark\nx,1,13.2,pass,\nx,2,15.9,pass,slow\nx,3,19.4,pass,\n<y>,1,17.1,pass,\n<y>,2,20.1,fail,\n");
    insta::assert_snapshot!(
        "report",
        scratch.tspec(&["analyze", "spec.tspec", "r.csv"]).exits(1).stdout
    );
}
