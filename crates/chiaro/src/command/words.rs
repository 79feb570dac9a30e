//! Command lines as text, in response files and lists of commands.

/// Splits a line at spaces, as Windows does: double quotes group, and a backslash is an escape only before one.
/// A line that starts with `#` is a comment.
pub fn split_arguments(line: &str) -> Result<Vec<String>, String> {
    if line.trim_start().starts_with('#') {
        return Ok(Vec::new());
    }
    let (mut arguments, mut current) = (Vec::new(), None::<String>);
    let (mut quoted, mut backslashes) = (false, 0);
    for c in line.chars() {
        match c {
            '"' => {
                let text = current.get_or_insert_default();
                text.truncate(text.len() - usize::div_ceil(backslashes, 2));
                if backslashes % 2 == 1 { text.push(c) } else { quoted = !quoted }
            }
            _ if c.is_whitespace() && !quoted => arguments.extend(current.take()),
            _ => current.get_or_insert_default().push(c),
        }
        backslashes = if c == '\\' { backslashes + 1 } else { 0 };
    }
    if quoted {
        return Err("a quote is not closed".into());
    }
    arguments.extend(current);
    Ok(arguments)
}

/// The line that [`split_arguments`] turns into these arguments.
pub fn join_arguments(arguments: &[impl AsRef<str>]) -> String {
    let quote = |argument: &str| {
        if !argument.is_empty() && !argument.contains(|c: char| c.is_whitespace() || matches!(c, '"' | '#')) {
            return argument.to_owned();
        }
        let (mut quoted, mut backslashes) = (String::from('"'), 0);
        for c in argument.chars() {
            if c == '"' {
                quoted += &"\\".repeat(backslashes + 1);
            }
            quoted.push(c);
            backslashes = if c == '\\' { backslashes + 1 } else { 0 };
        }
        quoted + &"\\".repeat(backslashes) + "\""
    };
    arguments.iter().map(|argument| quote(argument.as_ref())).collect::<Vec<_>>().join(" ")
}
