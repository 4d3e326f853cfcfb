//! Records, comprehensions and exceptions in the server.

use serde_json::{Value, json};

use crate::client::Editor;
use crate::server::{column, holds};

const TYPES: &str = "enum Size { Small, Large }
record Item { size: Size, quantity: 1..=9 }
record Order { items: List<Item, 2>, first: Item?, by_size: Map<Size, Item> }
action quote(order: Order) -> (echo: Order) raises Empty, Late
action cancel() raises Late
action hold() raises Full
";

const USES: &str = "
fn large(all: List<Item>, n: Int) -> Bool = any(x.quantity > n for x in all where x.size == Large)
machine Shop {
    var last: Item = Item(size: Small, quantity: 1)
    var seen: Set<Size> = {Small}
    initial state Open expect seen != {} { initial state Idle }
    Open -> same on cancel do last.quantity = 2 expect raised(Late)
}
";

#[test]
fn hover_shows_types_as_written() {
    let mut editor = Editor::open(&format!("{TYPES}{USES}"));
    for (near, heading) in [
        ("last: $Item", "record Item { size: Size, quantity: 1..=9 }"),
        ("last.$quantity", "Item.quantity: 1..=9"),
        ("expect $seen", "var seen: Set<Size> = {Small}"),
        ("$Open ->", "initial state Open expect seen != {}"),
        ("any($x", "for x in all"),
        ("raised($Late", "raises Late"),
    ] {
        assert_eq!(
            editor.ask("hover", near)["contents"]["value"],
            format!("````tspec\n{heading}\n````")
        );
    }
    let help = editor.ask("signatureHelp", "quantity: $1)");
    assert_eq!(help["signatures"][0]["label"], "Item(size: Size, quantity: 1..=9)");
    assert_eq!(help["activeParameter"], 1);
    editor.edit("const A = take([{1, 2}], 1)");
    assert_eq!(editor.ask("signatureHelp", "{1, $2")["activeParameter"], 0);
    assert_eq!(editor.ask("signatureHelp", "], $1")["activeParameter"], 1);
}

#[test]
fn the_outline_has_fields_and_exceptions() {
    let mut editor = Editor::open(&format!("{TYPES}{USES}"));
    let outline = editor.ask("documentSymbol", "$");
    let names = ["Size", "Item", "Order", "quote", "cancel", "hold", "large", "Shop"];
    assert_eq!(column(&outline, "/name"), names);
    assert_eq!(column(&outline[1]["children"], "/name"), ["size", "quantity"]);
    assert_eq!(column(&outline[3]["children"], "/name"), ["order", "echo", "Empty", "Late"]);
    editor.edit("record R { f: Int }\nconst A = [x.f for x in [R(f: 1)]]\naction a() raises E");
    let tokens = editor.ask("semanticTokens/full", "$")["data"].take();
    let looks: Vec<_> = tokens.as_array().unwrap().chunks(5).map(|token| &token[3]).collect();
    // Types are 1, properties 7 and parameters 6.
    assert_eq!(json!(looks), json!([1, 7, 0, 6, 7, 6, 1, 7, 5, 1]));
}

#[test]
fn renaming_reaches_every_use() {
    let mut editor = Editor::open(&format!("{TYPES}{USES}"));
    for (near, count) in
        [("record $Item", 7), ("x.$quantity", 4), ("for $x", 3), ("raised($Late", 3)]
    {
        let changes = editor.ask("rename", near)["changes"].take();
        assert_eq!(column(&changes[editor.uri("spec.tspec")], "/newText").len(), count, "{near}");
    }
    assert_eq!(editor.ask("definition", "any($x")["range"]["start"], editor.position("for $x"));
    editor.edit(
        "record Box { gift: Bool, size: 1..=3 } action pack(box: Box)
        factors F for pack {
            factor box.gift: Bool strength 2 for box.gift, box.size
            include(box.gift: true) require box.gift or box.size > 1
        }",
    );
    for (near, length, count) in [("{ $gift", 4, 5), ("include($box", 3, 7)] {
        let edits = editor.ask("rename", near)["changes"][editor.uri("spec.tspec")].take();
        let column = |edit: &Value, end: &str| edit["range"][end]["character"].as_u64().unwrap();
        let edits = edits.as_array().unwrap().iter();
        let lengths: Vec<_> =
            edits.map(|edit| column(edit, "end") - column(edit, "start")).collect();
        assert_eq!(lengths, vec![length; count], "{near}");
    }
    editor.edit("fn below(all: List<Int>, n: Int) -> Bool = any(x < n for x in all)");
    holds(&editor.ask_with("rename", "for $x", "n"), "would hide");
    holds(&editor.ask_with("rename", "$n: Int", "x"), "would hide");
}

#[test]
fn completion_follows_types() {
    let mut editor = Editor::open("");
    let (item, order) = (&["size", "quantity"][..], &["items", "first", "by_size"][..]);
    let requirement = "requirement #R for quote {\n    then ";
    let machine = "machine M { var last: Item initial state A\n    A -> A on ";
    for (before, typed, expected) in [
        (requirement, "echo.$", order),
        (requirement, "echo.it$ems == []", order),
        (requirement, "echo.first.$", item),
        (requirement, "len(echo.items[0].$", item),
        (requirement, "echo.by_size[Small].qu$", item),
        (requirement, "all(x.$ for x in take(order.items, 1))", item),
        (requirement, "echo.first == Item($", item),
        (requirement, "echo.first == Item(size: $", &["Small", "Large"]),
        (requirement, "echo == Order(items: [], $)", order),
        (requirement, "all(true for $", &[]),
        (requirement, "raised($", &["Empty", "Late"]),
        (machine, "cancel expect raised($", &["Late"]),
        (machine, "cancel do last.$ = 1", item),
        (machine, "cancel do last.$", item),
        ("factors F for quote {\n    ", "factor order.$", order),
    ] {
        for after in ["", "\n}\n"] {
            editor.edit(&format!("{TYPES}{before}{}{after}", typed.replace('$', "")));
            assert_eq!(
                column(&editor.ask("completion", typed), "/label"),
                expected,
                "{typed}{after}"
            );
        }
    }
    editor.edit(&format!("{TYPES}{USES}action other() raises "));
    assert_eq!(
        column(&editor.ask("completion", "() raises $"), "/label"),
        ["Empty", "Late", "Full"]
    );
    let inside = editor.ask("completion", "> $n for");
    for word in ["x", "n", "Item", "List", "Bytes", "none", "take", "record", "raises"] {
        assert!(column(&inside, "/label").contains(&word), "{word}");
    }
    assert!(!column(&editor.ask("completion", "= $any("), "/label").contains(&"x"));
}
