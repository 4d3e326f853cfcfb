use std::collections::BTreeSet;

use crate::checker::cells;
use crate::support::{Run, Scratch};

fn run(name: &str, text: impl AsRef<[u8]>, flags: &[&str]) -> Run {
    Scratch::new().write(name, text).tspec(&[&["gen", name, "--emit", "json"], flags].concat())
}

fn rows_of(run: Run) -> BTreeSet<String> {
    cells(&run.succeeds().json()["suites"][0]).iter().map(|row| row.join(" ")).collect()
}

/// Asserts which rows a model allows, both as it is and once it has been printed as a spec.
#[track_caller]
fn allows(name: &str, text: &str, expected: &str) {
    let expected: BTreeSet<_> = expected.split(", ").map(str::to_owned).collect();
    assert_eq!(rows_of(run(name, text, &["--strength", "all"])), expected, "{text}");
    let printed = Scratch::new().write(name, text).tspec(&["import", name]).succeeds().stdout;
    assert_eq!(rows_of(run("spec.tspec", &printed, &["--strength", "all"])), expected, "{printed}");
}

#[test]
fn pict_terms_mean_what_they_mean_there() {
    let cases = [
        (r#"[file system] = "fat";"#, "FAT 1, FAT 10"),
        (
            r#"IF [File system] LIKE "fat*" THEN [Size] < 5 ELSE [Size] >= 5;"#,
            "FAT 1, Fat32 1, ntfs 10",
        ),
        (r#"[File system] NOT LIKE "?at" AND [Size] NOT IN {1};"#, "Fat32 10, ntfs 10"),
        (r#"NOT [Size] = 1.0 AND [File system] > "FAT";"#, "Fat32 10, ntfs 10"),
        (
            r#"[Size] = 1 OR [Size] = 10 AND [File system] in {"NTFS"}"#,
            "FAT 1, Fat32 1, ntfs 1, ntfs 10",
        ),
        ("if\n# why\n([Size] <> 1\n) then [File system] = \"ntfs\"; [Size]>1.5;", "ntfs 10"),
    ];
    for (constraints, expected) in cases {
        allows(
            "m.pict",
            &format!("File system: FAT, Fat32, ntfs\nSize, 1, 10\n{constraints}"),
            expected,
        );
    }
    allows("m.pict", "A: cafe\u{301}, tea\n[A] <> \"CAF\u{c9}\";", "tea");
    allows("m.pict", "A: x, Y\nB: <A>, y, X\n[A] = [B];", "x x, x X, Y Y, Y y");
    allows("m.pict", "A: 1, 2\nB: <a>, 3\n[A] >= [B];", "1 1, 2 1, 2 2");
    allows("m.pict", "a]: q\"t, r\nif: 1\n[a\\]] = \"q\\\"t\";", "q\"t 1");
}

#[test]
fn pict_values_keep_their_spelling() {
    allows(
        "m.pict",
        "V: 1.10, 1.2, 007\nW: 0.5, 1.0\n[V] > 1.15 AND [W] < [V];",
        "1.2 0.5, 1.2 1.0, 007 0.5, 007 1.0",
    );
    allows("m.pict", "A: 1 | one (3), 2\nB: f(x), g (2)\n[A] < 2;", "1 f(x), one g");
}

#[test]
fn pict_negative_values_come_one_to_a_row() {
    allows("m.pict", "A: ~-1, 0\nB: ~x, y", "0 y, -1 y, 0 x");
    allows("m.pict", "A: ~-1, 0\nB: 1, 2\nIF IsNegative(A) THEN [B] = 1;", "0 1, 0 2, -1 1");
    allows("m.pict", "A: ~-1, 0\nB: 1, 2\nIF IsPositive() THEN [B] = 1;", "0 1, -1 1, -1 2");
}

#[test]
fn pict_constraints_may_calculate() {
    let model = "A: 1, 2\nB: 1, 3\n";
    allows("m.pict", &format!("{model}[A] * 2 -1 = [B];"), "1 1, 2 3");
    allows("m.pict", &format!("{model}[A] > [B] - 1 AND [A] > -1;"), "1 1, 2 1");
    run("m.pict", format!("{model}[A] / 2 = [B];"), &[]).exits(1).says("write it as a `require`");
}

#[test]
fn orders_become_strengths() {
    let factors = "A: 0, 1\nB: 0, 1\nC: 0, 1\n";
    assert_eq!(rows_of(run("m.pict", factors, &[])).len(), 4);
    assert_eq!(rows_of(run("m.pict", format!("{factors}{{ a, b, c }} @ 3"), &[])).len(), 8);
    assert_eq!(rows_of(run("m.pict", factors.replace("A:", "A @ 3:"), &[])).len(), 8);
    let acts = format!("[Parameter]\n{factors}[Relation]\nR1 : (A, B, C, 3)");
    assert_eq!(rows_of(run("m.acts", acts, &[])).len(), 8);
}

#[test]
fn what_pict_mishandles_in_silence_is_handled() {
    run("m.pict", "Size: 0, 1\nB: 0, 1\nIF [Sise] = 1 THEN [B] = 0;", &[])
        .exits(1)
        .says("did you mean `Size`?");
    allows("m.pict", "A: 0, 1\nB: 0, 1\nNOT [A] = 1;", "0 0, 0 1");
    let latin = b"A: 0\n# caf\xe9\nB: 1\n";
    run("m.pict", latin, &[]).exits(1).says("not UTF-8");
    assert_eq!(rows_of(run("m.pict", latin, &["--encoding", "latin1"])), ["0 1".to_owned()].into());
}

#[test]
fn line_ends_and_byte_order_marks_change_nothing() {
    let text = "# A model\nA: x, y\n\nB: 1, 2\n# Why\nIF [A] = \"x\"\nTHEN [B] = 1;\n";
    let utf16: Vec<_> =
        format!("\u{feff}{text}").encode_utf16().flat_map(u16::to_le_bytes).collect();
    let others = [text.replace('\n', "\r\n"), text.replace('\n', "\r"), format!("\u{feff}{text}")];
    for bytes in others.map(String::into_bytes).into_iter().chain([utf16]) {
        assert_eq!(rows_of(run("m.pict", bytes, &[])), rows_of(run("m.pict", text, &[])));
    }
}

#[test]
fn deep_and_long_constraints_are_refused() {
    let nested = format!("A: 0, 1\n{}[A] = 1{};", "(".repeat(50_000), ")".repeat(50_000));
    let long = format!("A: 0, 1\n{};", vec!["[A] = 1"; 5000].join(" OR\n"));
    let negated =
        format!("[Parameter]\nA (boolean) : true, false\n[Constraint]\n{}A", "!".repeat(5000));
    for (name, text) in [("m.pict", nested), ("m.pict", long), ("m.acts", negated)] {
        run(name, text, &["--diagnostics", "json"]).exits(2).says("too deeply nested");
    }
}

#[test]
fn seed_rows_appear_in_the_suite() {
    let scratch = Scratch::new();
    scratch.write(
        "m.pict",
        "OS: Linux, Windows | Win, ~DOS\nCores: 1, 2, 4\nDisk: SSD, HDD\nNet: on, off",
    );
    let seeded = |seeds: &str| {
        scratch.write("seeds.tsv", seeds).tspec(&[
            "gen",
            "m.pict",
            "--seed-rows",
            "seeds.tsv",
            "--emit",
            "json",
        ])
    };
    let rows = rows_of(seeded(
        "Net\tos\tCores\tDisk\non\tlinux\t4\tHDD\noff\tLinux\t4\tHDD\non\t~DOS\t2\tSSD\n",
    ));
    assert!(
        ["Linux 4 HDD on", "Linux 4 HDD off", "DOS 2 SSD on"].iter().all(|row| rows.contains(*row))
    );
    let saved = "Old tests\r\n\r\nNet;OS;Cores;Disk\r\non;linux;4;HDD\r\noff;Linux;4.0;HDD\r\non;DOS;2;SSD\r\n";
    assert_eq!(rows_of(seeded(saved)), rows);
    seeded("OS\tColour\nPlan 9\tred\n")
        .succeeds()
        .says("no parameter `Colour`")
        .says("no value `Plan 9`");
    assert!(rows_of(seeded("OS;Cores;Disk;Net\nLinux;2,0;HDD;off\n")).contains("Linux 2 HDD off"));
    seeded("a\tb\n1\t2\n").exits(2).says("E1105");
    scratch.write("spec.tspec", "factors F { factor a: Bool }");
    scratch
        .tspec(&["gen", "spec.tspec", "--seed-rows", "seeds.tsv"])
        .exits(2)
        .says("needs a PICT or ACTS model");
}

#[test]
fn acts_constraints_mean_what_they_mean_there() {
    let model = "[System]\n-- a comment\nName: My shop\n[Parameter]\nos (enum) : XP, 7\nn (int) : -1, 2\nfast (boolean) : TRUE, false\n[Constraint]\n";
    let cases = [
        ("os = \"XP\" && n = -1 && !fast", "XP -1 false"),
        ("C1 : os == 7\nfast => n * n - 1 > 2 => false", "7 -1 true, 7 -1 false, 7 2 false"),
        ("(os) != (XP)\n(n + 1) % 3 = 0 && n / 2 = 1 || n < -5\nfast = \"true\"", "7 2 true"),
    ];
    for (constraints, expected) in cases {
        allows("m.acts", &format!("{model}{constraints}"), expected);
    }
    assert_eq!(run("m.acts", model, &[]).json()["suites"][0]["name"], "My_shop");
    run("m.acts", format!("{model}fats = true"), &[]).exits(1).says("did you mean `fast`?");
}

#[test]
fn acts_test_sets_and_invalid_values_carry_over() {
    allows("m.acts", "[Parameter]\na (int) : 1, 2 ; 0\nb (enum) : x", "1 x, 2 x, 0 x");
    let model = "[Parameter]\na (int) : 0, 1\nb (int) : 0, 1\nc (int) : 0, 1\n[Test Set]\na,b,c\n0,0,0\n0,0,1\n*,1,1";
    let rows = rows_of(run("m.acts", model, &[]));
    assert!(
        rows.contains("0 0 0")
            && rows.contains("0 0 1")
            && rows.iter().any(|row| row.ends_with("1 1"))
    );
}

#[test]
fn acts_xml_is_read_as_its_text_format_is() {
    let xml = r#"<?xml version="1.0" encoding="UTF-8"?><System name="Shop"><Parameters>
        <Parameter id="0" name="os" type="1"><values><value>Café</value><value>7</value></values><basechoices/></Parameter>
        <Parameter id="2" name="n" type="0"><values><value>1</value><value>2</value></values>
          <invalidValues><invalidValue>0</invalidValue></invalidValues></Parameter>
        <Parameter id="3" name="fast" type="2"><values><value>true</value><value>false</value></values></Parameter>
        </Parameters><OutputParameters/>
        <Relations><Relation Strength="2" Default="false"><Parameter name="os"/><Parameter name="n"/></Relation></Relations>
        <Constraints><Constraint text="os = &quot;Café&quot; =&gt; n &lt; 2"><Parameters/></Constraint></Constraints>
        <Testset doi="1"><Testcase TCNo="0"><Value>1</Value><Value>7</Value><Value>2</Value><Value>*</Value></Testcase></Testset>
        </System>"#;
    let text = "[System]\nName: Shop\n[Parameter]\nos (enum) : Café, 7\nn (int) : 1, 2 ; 0\nfast (boolean) : true, false\n\
        [Relation]\nR : (os, n, 2)\n[Constraint]\nos = \"Café\" => n < 2\n[Test Set]\nos,n,fast\n7,2,*";
    let words = |name: &str, text: &str| {
        let spec = Scratch::new().write(name, text).tspec(&["import", name]).succeeds().stdout;
        spec.split_whitespace().collect::<Vec<_>>().join(" ")
    };
    assert_eq!(words("m.xml", xml).replacen(" strength 1", "", 1), words("m.acts", text));
    assert!(words("m.xml", xml).contains(" strength 1"));
    run("m.xml", xml.replace("n &lt;", "m &lt;"), &[]).exits(1).says("m.xml:8").says("`m`");
    run("m.xml", "<scxml/>", &[]).exits(1).says("--from scxml");
}
