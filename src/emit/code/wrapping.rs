//! Breaks a long statement at the commas inside its brackets, where no language minds a new line.

const WIDTH: usize = 100;

/// `step` is the width of one level of indentation. The statement is one whole line.
pub(super) fn wrapped(statement: &str, step: usize) -> String {
    let indent = statement.len() - statement.trim_start().len();
    let mut text = " ".repeat(indent);
    write(statement.trim(), indent, step, &mut text);
    text + "\n"
}

/// The characters outside strings, each with its place and the number of brackets around it.
fn signs(code: &str) -> Vec<(usize, char, usize)> {
    let (mut found, mut open) = (Vec::new(), Vec::new());
    let mut characters = code.char_indices();
    while let Some((at, sign)) = characters.next() {
        match sign {
            '"' => {
                while let Some((_, inside)) = characters.next().filter(|(_, it)| *it != '"') {
                    _ = (inside == '\\').then(|| characters.next());
                }
            }
            ')' | ']' | '}' => _ = open.pop(),
            '>' => _ = open.pop_if(|last| *last == '<'),
            _ => {}
        }
        found.push((at, sign, open.len()));
        // An operator has a space before it, and a type's arguments have none.
        if matches!(sign, '(' | '[' | '{') || sign == '<' && !code[..at].ends_with([' ', '<']) {
            open.push(sign);
        }
    }
    found
}

fn fits(code: &str, text: &str) -> bool {
    let line = text.rsplit('\n').next().unwrap_or_default();
    line.chars().chain(code.chars()).nth(WIDTH).is_none()
}

/// Breaks the last pair of brackets.
fn write(code: &str, indent: usize, step: usize, text: &mut String) {
    let signs = if fits(code, text) { Vec::new() } else { signs(code) };
    let last = |sought: &str| {
        signs.iter().rfind(|&&(_, sign, depth)| depth == 0 && sought.contains(sign)).map(|it| it.0)
    };
    let Some((open, close)) =
        last("([{").zip(last(")]}")).filter(|(open, close)| open + 1 < *close)
    else {
        return text.push_str(code);
    };
    let commas = signs.iter().filter(|&&(at, sign, depth)| at > open && sign == ',' && depth == 1);
    let ends: Vec<_> =
        commas.map(|it| it.0 + 1).filter(|&end| end < close).chain([close]).collect();
    let starts = [open + 1].into_iter().chain(ends.iter().copied());
    let items: Vec<_> = starts.zip(&ends).map(|(start, &end)| code[start..end].trim()).collect();
    text.push_str(&code[..=open]);
    if let [only] = items[..]
        && only.ends_with([')', ']', '}'])
    {
        write(only, indent, step, text);
    } else {
        let are_numbers =
            items.iter().all(|it| it.starts_with(|it: char| it.is_numeric() || it == '-'));
        for (index, item) in items.into_iter().enumerate() {
            match index > 0 && are_numbers && fits(&format!(" {item}"), text) {
                true => text.push(' '),
                false => *text += &format!("\n{}", " ".repeat(indent + step)),
            }
            write(item, indent + step, step, text);
        }
        *text += &format!("\n{}", " ".repeat(indent));
    }
    text.push_str(&code[close..]);
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn only_commas_between_values_are_broken() {
        let long = format!("\"{}\\\", (\"", "x".repeat(70));
        let statement = format!("  f(g({long}, mapOf<A, B>([[1, a < b]]), {long}));");
        let expected =
            format!("  f(g(\n    {long},\n    mapOf<A, B>([[1, a < b]]),\n    {long}\n  ));\n");
        assert_eq!(wrapped(&statement, 2), expected);
    }
}
