//! The windows and marks of each timeline, in the JSON and as the page draws them, against the reference.

use serde_json::Value;

use crate::random::{Maker, Writer, write_log};
use crate::reference::Event;
use crate::reference::sketch::{Extent, Mark, Picture, sketches};
use crate::support::{Scratch, tspec};

const MILLISECOND: i64 = 1_000_000;

fn time(nanoseconds: &Value) -> Option<i64> {
    nanoseconds.as_i64().map(|it| it / MILLISECOND)
}

fn mark(record: &Value) -> Option<Mark> {
    Some((time(&record["time_ns"])?, record["line"].as_u64()?))
}

fn extent(window: &Value) -> Option<Extent> {
    window.is_object().then(|| [time(&window["from_ns"]), time(&window["to_ns"])])
}

fn picture(failure: &Value) -> Picture {
    let step = |step: &Value| {
        (extent(&step["window"]), mark(&step["match"]), time(&step["ended_ns"]).unwrap())
    };
    Picture {
        opened: mark(failure).unwrap(),
        passed: failure["steps"].as_array().unwrap().iter().map(step).collect(),
        window: extent(&failure["window"]),
    }
}

/// What stands between `before` and the next `after`.
fn between<'a>(text: &'a str, before: &str, after: &str) -> Option<&'a str> {
    Some(text.split_once(before)?.1.split_once(after)?.0)
}

/// Checks that a timeline's HTML has these marks and windows to scale, and no others. Gives their number.
fn check_drawing(html: &str, picture: &Picture, witness: Option<Mark>) -> usize {
    let Picture { opened, passed, window } = picture;
    let is_gap = passed.last().is_some_and(|step| step.2 < opened.0);
    let first_lane = if is_gap { passed.len() } else { 0 };
    let lanes = passed.iter().map(|&(window, met, _)| (window, met.map(|it| ("match", it.0))));
    let lanes: Vec<_> = lanes.chain([(*window, witness.map(|it| ("witness", it.0)))]).collect();
    let drawn: Vec<_> = html.split("<div class=\"lane\">").skip(1).collect();
    assert_eq!(drawn.len(), lanes.len());
    for (_, line) in passed.iter().filter_map(|step| step.1).chain(witness).chain([*opened]) {
        assert!(html.contains(&format!("(log.csv:{line})")), "line {line} is not listed");
    }
    let end = |name| between(html, &format!("data-{name}=\""), "\"")?.parse::<f64>().ok();
    let Some((first, last)) = end("first").zip(end("last")) else {
        let mut times = lanes[first_lane..].iter().filter_map(|lane| lane.1).map(|mark| mark.1);
        assert!(times.all(|time| time == opened.0) && !html.contains("class=\"axis\""));
        assert!(window.is_none_or(|ends| ends == [Some(opened.0); 2]));
        return 0;
    };
    let place = |time: i64| 100.0 * ((time * MILLISECOND) as f64 - first) / (last - first);
    let mut count = 0;
    for (index, ((window, event), html)) in lanes.into_iter().zip(drawn).enumerate() {
        let mut shapes = Vec::new();
        if let Some([from, to]) = window.filter(|[from, to]| to.is_none() || from <= to) {
            let (left, right) = (from.map_or(-1.0, place), to.map_or(101.0, place));
            let is_last = index == passed.len();
            // Only an earlier step's window may be cut short of an end that it has.
            assert!(
                !is_last || (from.is_none() || left >= 0.0) && (to.is_none() || right <= 100.0)
            );
            let cuts = [(left < 0.0, " cut-left"), (right > 100.0, " cut-right")];
            let cuts: String = cuts.iter().filter(|cut| cut.0).map(|cut| cut.1).collect();
            let class = if is_last { "window" } else { "stretch" };
            let sides = vec![left.clamp(0.0, 100.0), 100.0 - right.clamp(0.0, 100.0)];
            shapes.push((format!("{class}{cuts}"), sides));
        }
        let marks = (index == first_lane).then_some(("opened", opened.0)).into_iter().chain(event);
        shapes.extend(marks.map(|(kind, time)| (format!("moment {kind}"), vec![place(time)])));
        let deadline =
            window.and_then(|ends| ends[1]).filter(|_| html.contains("moment deadline\" style"));
        shapes.extend(deadline.map(|time| ("moment deadline".to_owned(), vec![place(time)])));
        shapes.retain(|_| index >= first_lane);

        let axis = between(html, "<div class=\"axis\"", "</div>").unwrap_or_default();
        assert_eq!(axis.matches("<i ").count(), shapes.len(), "{shapes:?} in {axis}");
        for (class, sides) in &shapes {
            let style = between(axis, &format!("class=\"{class}\" style=\""), "\"").unwrap();
            let found =
                style.split(';').map(|side| between(side, ":", "%").unwrap().parse::<f64>());
            let is_true =
                found.zip(sides).all(|(found, side)| (found.unwrap() - side).abs() < 0.02);
            assert!(is_true, "{class} should be at {sides:?} in {axis}");
        }
        count += shapes.len();
    }
    count
}

/// Set `TSPEC_SEEDS` to try more.
#[test]
fn every_window_and_mark_is_the_reference_s() {
    let seeds = std::env::var("TSPEC_SEEDS").map_or(20, |count| count.parse().unwrap());
    let (mut matches, mut shapes) = (0, 0);
    for seed in 0..seeds {
        let mut maker = Maker::new(seed);
        let rules = maker.rules();
        let log: Vec<_> =
            maker.log().into_iter().zip(2..).map(|(it, line)| Event { line, ..it }).collect();
        let (spec, csv) = (Writer::default().spec(&rules), write_log(&log, false));
        let scratch = Scratch::with_spec(&spec);
        scratch.write("log.csv", &csv);
        let run = |format| {
            scratch.tspec(&["validate", "spec.tspec", "log.csv", "--max-failures=9999", format])
        };
        let (verdicts, page) = (run("--emit=json").json(), run("--emit=html").stdout);
        for (index, expected) in sketches(&rules, &log).iter().enumerate() {
            let context = format!("seed {seed}, rule r{index}\n{spec}\n{csv}");
            let [failures, waiting] = ["failures", "waiting"]
                .map(|list| verdicts["rules"][index][list].as_array().unwrap());
            let mut found: Vec<_> = failures.iter().chain(waiting).map(picture).collect();
            let mut pictures: Vec<_> = expected.iter().map(|it| it.picture.clone()).collect();
            found.sort();
            pictures.sort();
            assert_eq!(found, pictures, "{context}");
            matches += found.iter().flat_map(|it| &it.passed).filter(|it| it.1.is_some()).count();

            let witness = |it: &Value| mark(&it["witness"]).filter(|_| it["kind"] != "check");
            for failure in failures.iter().chain(waiting) {
                let (own, said) =
                    (picture(failure), (failure["kind"].as_str().unwrap(), witness(failure)));
                let is_true =
                    expected.iter().any(|it| it.picture == own && it.witnesses.contains(&said));
                assert!(is_true, "{failure:#}\n{context}");
            }

            let row = between(&page, &format!("<th scope=\"row\">r{index}</th>"), "</tr>").unwrap();
            let timelines: Vec<_> = row.split("<details class=\"timeline\"").skip(1).collect();
            let shown: Vec<_> = failures.iter().take(20).chain(waiting.iter().take(3)).collect();
            assert_eq!(timelines.len(), shown.len(), "{context}");
            for (html, failure) in timelines.into_iter().zip(shown) {
                shapes += check_drawing(html, &picture(failure), witness(failure));
            }
        }
    }
    assert!(matches as u64 > 10 * seeds && shapes as u64 > 100 * seeds, "{matches}, {shapes}");
}

#[test]
fn a_second_step_s_window_runs_from_the_first_step_s_match() {
    let run = |format| {
        let folder = "examples/launcher";
        let [spec, log] = ["launcher.tspec", "fault.csv"].map(|file| format!("{folder}/{file}"));
        tspec(&["validate", &spec, &log, "--only=started", format]).exits(1)
    };
    let expected = Picture {
        opened: (4200, 3),
        passed: vec![(Some([Some(4200), Some(6200)]), Some((5050, 4)), 5050)],
        window: Some([Some(5055), Some(5150)]),
    };
    assert_eq!(picture(&run("--emit=json").json()["rules"][0]["failures"][0]), expected);
    for view in [run("--emit=text").stdout, run("--emit=html").stdout] {
        assert!(view.contains("5.050,AAAC,Y2,START,1,") && view.contains("from 5.055s"), "{view}");
    }
}

#[test]
fn verdicts_that_do_not_say_where_a_window_lay_are_drawn_without_one() {
    let scratch = Scratch::with_spec(crate::LINK);
    scratch.write("log.csv", "ts,type,id\n0,req,1\n75,resp,1\n");
    let mut verdicts = scratch.tspec(&["validate", "spec.tspec", "log.csv", "--emit=json"]).json();
    let failure = verdicts["rules"][0]["failures"][0].as_object_mut().unwrap();
    failure.retain(|field, _| field != "window" && field != "steps");
    scratch.write("old.json", verdicts.to_string());
    let page = scratch.tspec(&["report", "spec.tspec", "--results", "old.json"]).exits(1).stdout;
    assert!(page.contains("moment witness\" style") && !page.contains("class=\"window"), "{page}");
}
