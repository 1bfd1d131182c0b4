//! Finds the user's own line among the frames of Python that made an op.

use atoll_ir_core::{Loc, LocKind};

/// One call in a stack trace.
#[derive(Clone, Copy, Debug)]
pub struct Frame<'a> {
    /// The path of the source file.
    pub file: &'a str,
    /// Counted from 1.
    pub line: u32,
    /// Counted from 1. Python gives none.
    pub column: u32,
    /// The function that the line is in, or nothing.
    pub function: &'a [u8],
}

/// The file, line and column to blame for an op at `loc`: the innermost frame that belongs to no
/// installed library, or if there is none, the innermost outside TensorFlow, or else the first.
pub fn user_position(loc: &Loc) -> Option<(&str, u32, u32)> {
    let frames = Vec::from_iter(stacks(loc).into_iter().flat_map(innermost_first));
    blamed(&frames).map(|frame| (frame.file, frame.line, frame.column))
}

/// The same for one stack. It is taken to start with its innermost frame, unless its ends say otherwise.
pub fn user_frame(stack: Vec<Frame<'_>>) -> Option<Frame<'_>> {
    blamed(&innermost_first(stack))
}

/// The file, line and column of every frame in `loc`.
pub(crate) fn positions(loc: &Loc) -> impl Iterator<Item = (&str, u32, u32)> {
    stacks(loc).into_iter().flatten().map(|frame| (frame.file, frame.line, frame.column))
}

fn blamed<'a>(frames: &[Frame<'a>]) -> Option<Frame<'a>> {
    let own = frames.iter().find(|frame| !is_library(frame.file));
    let beside_tensorflow = || frames.iter().find(|frame| !is_tensorflow(frame.file));
    own.or_else(beside_tensorflow).or(frames.first()).copied()
}

/// The op's own stack, and then those of the calls that it was inlined through.
fn stacks(loc: &Loc) -> Vec<Vec<Frame<'_>>> {
    let (mut stacks, mut pending) = (Vec::new(), vec![loc]);
    while let Some(mut rest) = pending.pop() {
        let mut stack = Vec::new();
        while let Some(LocKind::CallSite(callee, caller)) = rest.kind()
            && let Some(frame) = frame(callee)
        {
            stack.push(frame);
            rest = caller;
        }
        match (frame(rest), rest.kind()) {
            (Some(frame), _) => stack.push(frame),
            (_, Some(LocKind::CallSite(callee, caller))) => pending.extend([caller, callee]),
            (_, Some(LocKind::Name(_, inner))) => pending.push(inner),
            (_, Some(LocKind::Fused(parts, _))) => pending.extend(parts.iter().rev()),
            _ => {}
        }
        if !stack.is_empty() {
            stacks.push(stack);
        }
    }
    stacks
}

/// `loc` as a frame, if it is one place with any number of names.
fn frame(mut loc: &Loc) -> Option<Frame<'_>> {
    let mut function: &[u8] = &[];
    while let Some(LocKind::Name(name, inner)) = loc.kind() {
        (function, loc) = (name, inner);
    }
    if !matches!(loc.kind(), None | Some(LocKind::Range(..))) {
        return None;
    }
    loc.position().map(|(file, line, column)| Frame { file, line, column, function })
}

/// TensorFlow has written its stacks in both orders.
fn innermost_first(mut stack: Vec<Frame<'_>>) -> Vec<Frame<'_>> {
    if stack.first().map(depth) < stack.last().map(depth) {
        stack.reverse();
    }
    stack
}

/// How near to the making of an op a frame like this one is.
fn depth(frame: &Frame<'_>) -> u8 {
    let name = folders(frame.file).last().unwrap_or_default();
    let makes_ops = name.starts_with("gen_") || matches!(name, "op_def_library.py" | "ops.py");
    let starts_programs = frame.function.starts_with(b"<module>")
        || matches!(name, "<frozen runpy>" | "runpy.py" | "threading.py");
    match is_tensorflow(frame.file) {
        true if makes_ops => 3,
        true => 2,
        false if starts_programs => 0,
        false => 1,
    }
}

fn folders(file: &str) -> impl Iterator<Item = &str> {
    file.split(['/', '\\'])
}

fn has_folders(file: &str, accept: impl Fn(&str, &str) -> bool) -> bool {
    folders(file).zip(folders(file).skip(1)).any(|(outer, inner)| accept(outer, inner))
}

fn is_tensorflow(file: &str) -> bool {
    has_folders(file, |outer, inner| {
        outer == "tensorflow" && matches!(inner, "python" | "compiler")
    })
}

fn is_library(file: &str) -> bool {
    is_tensorflow(file)
        || file.starts_with("<frozen ")
        || has_folders(file, |outer, inner| {
            matches!(outer, "site-packages" | "dist-packages")
                || (outer == "lib" && inner.starts_with("python3"))
                || inner.starts_with("__autograph_generated_file")
        })
}
