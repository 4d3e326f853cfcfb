//! Labels without their formatting. Only a whole tag is taken for one, so `n<size && size>0` stays.

use std::sync::LazyLock;

use regex::{Captures, Regex};

/// HTML's tags, Markdown's emphasis, and entities such as `#59;`.
pub(super) fn mermaid(text: &str) -> String {
    static TAG: LazyLock<Regex> = LazyLock::new(|| {
        let names = "b|i|u|s|em|strong|small|big|code|span|div|p|font|center|sub|sup|a";
        Regex::new(&format!(r#"(?i)</?(?:{names})(?:\s+[\w-]+=(?:"[^"]*"|'[^']*'|[^\s<>]+))*\s*>"#))
            .unwrap()
    });
    static EMPHASIS: LazyLock<Regex> =
        LazyLock::new(|| Regex::new(r"\*\*(\S.*?)\*\*|`([^`]*)`").unwrap());
    static ENTITY: LazyLock<Regex> =
        LazyLock::new(|| Regex::new(r"&?#(?:([0-9]+)|([a-zA-Z]+));").unwrap());
    let text = TAG.replace_all(text, "");
    let text = EMPHASIS.replace_all(&text, "$1$2");
    let text = ENTITY.replace_all(&text, |found: &Captures| match found.get(1) {
        Some(number) => format!("&#{};", number.as_str()),
        None => format!("&{};", &found[2]),
    });
    unescaped(&text)
}

/// Creole, and PlantUML's own tags.
pub(super) fn plantuml(text: &str) -> String {
    static TAG: LazyLock<Regex> = LazyLock::new(|| {
        let tags = [
            r"</?(?:[biusw]|plain|strike|del|sub|sup)>|<[usw]:#?\w+>|</(?:color|size|font|back)>",
            r"<size[\s:]+\d+\s*>|<(?:color|back)[\s:]+#?\w+(?:[-|/\\]#?\w+)?\s*>",
            r#"<font:[^<>]+>|<font(?:\s+\w+\s*=\s*[^\s<>]+)+\s*>|<[&$][\w-]+(?:[*{,][^<>]*)?>|<img[\s:][^<>]+>"#,
        ];
        Regex::new(&format!("(?i){}", tags.join("|"))).unwrap()
    });
    static EMPHASIS: LazyLock<Regex> = LazyLock::new(|| {
        Regex::new(r#"\*\*(.+?)\*\*|""([^"\s=&|][^"]*)""|\B//(\S.*?)//|\b__(\S.*?)__\b|\[\[[^\s\[\]]+\s+([^\[\]]+)\]\]"#).unwrap()
    });
    static CHARACTER: LazyLock<Regex> =
        LazyLock::new(|| Regex::new(r"<U\+([0-9a-fA-F]{4,5})>").unwrap());
    let text = TAG.replace_all(text, "");
    let text = EMPHASIS.replace_all(&text, "$1$2$3$4$5");
    unescaped(&CHARACTER.replace_all(&text, "&#x$1;").replace("%newline()", "\n"))
}

fn unescaped(text: &str) -> String {
    static BREAK: LazyLock<Regex> =
        LazyLock::new(|| Regex::new(r"\\[nlr]|(?i:<br\s*/?>)").unwrap());
    let text = BREAK.replace_all(text, "\n").replace(r"\t", " ");
    Vec::from_iter(html_escape::decode_html_entities(&text).trim().lines().map(str::trim))
        .join("\n")
}
