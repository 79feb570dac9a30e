//! `chiaro links` and `chiaro completions`

use std::ffi::OsString;
use std::path::Path;
use std::process::ExitCode;

use crate::VERBS;
use crate::console::{self, Outcome};

pub fn links(arguments: &[OsString]) -> ExitCode {
    with_one_argument(arguments, "chiaro links FOLDER", |folder| make_links(Path::new(folder)))
}

pub fn completions(arguments: &[OsString]) -> ExitCode {
    with_one_argument(arguments, "chiaro completions bash|zsh|fish", |shell| {
        console::print(script(&shell.to_string_lossy())?)
    })
}

fn with_one_argument(arguments: &[OsString], usage: &str, run: impl FnOnce(&OsString) -> Outcome) -> ExitCode {
    console::exit(match arguments {
        [only] if only == "--help" || only == "-h" => console::print(format!("Usage: {usage}\n")),
        [only] => run(only),
        _ => Err(format!("usage: {usage}").into()),
    })
}

/// A file that is in the way is never replaced.
fn make_links(folder: &Path) -> Outcome {
    let program = std::env::current_exe()?.canonicalize()?;
    let drop_ins = VERBS.iter().filter(|verb| verb.drop_in);
    let paths = drop_ins.map(|verb| folder.join(verb.name).with_extension(std::env::consts::EXE_EXTENSION));
    let missing: Vec<_> = paths.filter(|path| path.canonicalize().ok().as_ref() != Some(&program)).collect();
    if let Some(taken) = missing.iter().find(|path| path.symlink_metadata().is_ok()) {
        return Err(format!("'{}' exists already", taken.display()).into());
    }
    for path in missing {
        #[cfg(not(unix))]
        use std::fs::hard_link as link;
        #[cfg(unix)]
        use std::os::unix::fs::symlink as link;
        let made = std::fs::create_dir_all(folder).and_then(|()| link(&program, &path));
        made.map_err(|error| format!("cannot make '{}': {error}", path.display()))?;
        console::print(format!("{}\n", path.display()))?;
    }
    Ok(())
}

/// Flags are completed from each command's `--help`, so that they are listed in one place.
fn script(shell: &str) -> Result<String, String> {
    const FLAGS: &str = r"--help 2>/dev/null | grep -oE '(^|[ `])--?[A-Za-z][A-Za-z0-9_-]*=?' | tr -d ' `'";
    let verbs = VERBS.iter().map(|verb| verb.name).collect::<Vec<_>>().join(" ");
    let bash = format!(
        r#"_chiaro() {{
  local word=${{COMP_WORDS[COMP_CWORD]}}
  COMPREPLY=()
  if [ "$COMP_CWORD" = 1 ]; then
    COMPREPLY=($(compgen -W "{verbs}" -- "$word"))
  elif [[ $word == -* ]]; then
    COMPREPLY=($(compgen -W "$(chiaro "${{COMP_WORDS[1]}}" {FLAGS})" -- "$word"))
  fi
}}
complete -o default -F _chiaro chiaro
"#
    );
    match shell {
        "bash" => Ok(bash),
        "zsh" => Ok(format!("autoload -U +X bashcompinit && bashcompinit\n{bash}")),
        "fish" => Ok(format!(
            "function __chiaro_flags\n  chiaro (commandline -opc)[2] {FLAGS}\nend\n\
             complete -c chiaro -n __fish_use_subcommand -f -a '{verbs}'\n\
             complete -c chiaro -n 'not __fish_use_subcommand' -a '(__chiaro_flags)'\n"
        )),
        _ => Err(format!("unknown shell '{shell}': expected bash, zsh or fish")),
    }
}
