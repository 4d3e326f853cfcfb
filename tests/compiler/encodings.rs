//! One policy turns the bytes of every file into text, and it never guesses.

use crate::support::Scratch;

const MODEL: &str = "色: 赤, 青\n寸法: 大, 小\n";

fn shift_jis(text: &str) -> Vec<u8> {
    encoding_rs::SHIFT_JIS.encode(text).0.into_owned()
}

fn utf_16(text: &str) -> Vec<u8> {
    text.encode_utf16().flat_map(u16::to_le_bytes).collect()
}

#[test]
fn a_model_in_another_encoding_is_refused_until_that_is_named() {
    let scratch = Scratch::new();
    let generate = |bytes: &[u8], flags: &[&str]| {
        scratch.write("m.pict", bytes).tspec(&[&["gen", "m.pict", "--emit", "csv"], flags].concat())
    };
    let clean = generate(MODEL.as_bytes(), &[]).succeeds().says("4 tests");

    let refused = generate(&shift_jis(MODEL), &[]).exits(1).says("m.pict:1:1").says("--encoding");
    assert_eq!((refused.stderr.matches("error[").count(), &*refused.stdout), (1, ""));
    for name in ["shift_jis", "Shift-JIS", "cp932"] {
        assert_eq!(generate(&shift_jis(MODEL), &["--encoding", name]), clean);
    }
    generate(&utf_16(MODEL), &[]).exits(1).says("--encoding utf-16le");
    assert_eq!(generate(&utf_16(MODEL), &["--encoding", "utf-16le"]), clean);
    generate(&shift_jis(MODEL), &["--encoding", "klingon"]).exits(2).says("`cp949`");

    let marked = format!("\u{feff}{MODEL}");
    assert_eq!(generate(marked.as_bytes(), &["--encoding", "shift_jis"]), clean);
    assert_eq!(generate(&utf_16(&marked), &[]), clean);
}

#[test]
fn a_spec_stays_unicode_beside_a_table_that_is_not() {
    let scratch =
        Scratch::with_spec("use \"r.csv\"\nfactors 設定 { factor a: Bool  factor b: Bool }");
    scratch.write("r.csv", shift_jis("id,text\nR-1,ok\nR-2,赤を表示する\n"));
    scratch.tspec(&["check", "spec.tspec"]).exits(1).says("r.csv:3:5");
    let run = scratch.tspec(&["report", "spec.tspec", "--emit", "json", "--encoding", "cp932"]);
    assert!(run.stdout.contains("設定") && run.stdout.contains("赤を表示する"), "{run:?}");
}

#[test]
fn xml_is_in_the_encoding_that_it_declares() {
    let scratch = Scratch::new();
    let chart = r#"<?xml version="1.0" encoding="Shift_JIS"?>
        <scxml initial="赤"><state id="赤"><transition event="go" target="青"/></state><state id="青"/></scxml>"#;
    scratch.write("c.scxml", shift_jis(chart));
    for flags in [&[][..], &["--encoding", "cp1252"]] {
        let run = scratch.tspec(&[&["import", "c.scxml"], flags].concat()).succeeds();
        assert!(run.stdout.contains("赤 -> 青"), "{}", run.stdout);
    }
}
