//! The module that Python imports, and the way of a call through it.

use crate::jobs::{self, Answer};
use crate::request::Request;
use crate::threads;
use atoll::{ErrorKind, Level, Listener, Message};
use pyo3::ffi::{PyModule_Create, PyModuleDef, PyModuleDef_HEAD_INIT, PyObject};
use pyo3::prelude::*;
use pyo3::types::{PyBytes, PyCFunction, PyDict, PyTuple};
use std::io::Write;
use std::panic::{AssertUnwindSafe, catch_unwind};
use std::process::ExitCode;
use std::ptr::{null, null_mut};
use std::sync::mpsc;

/// The status of a Rust program that has panicked.
const PANICKED: u8 = 101;

/// What `import` calls.
#[allow(unsafe_code)]
#[unsafe(export_name = "PyInit__native")]
extern "C" fn import() -> *mut PyObject {
    let definition = Box::leak(Box::new(PyModuleDef {
        m_base: PyModuleDef_HEAD_INIT,
        m_name: c"atoll._native".as_ptr(),
        m_doc: null(),
        m_size: -1,
        m_methods: null_mut(),
        m_slots: null_mut(),
        m_traverse: None,
        m_clear: None,
        m_free: None,
    }));
    Python::attach(|py| {
        // SAFETY: the definition is never freed, and the result is a new reference or null.
        let module = unsafe { Bound::from_owned_ptr_or_err(py, PyModule_Create(definition)) };
        module.and_then(fill).map(Bound::into_ptr).unwrap_or_else(|error| {
            error.restore(py);
            null_mut()
        })
    })
}

fn fill(module: Bound<'_, PyAny>) -> PyResult<Bound<'_, PyAny>> {
    let py = module.py();
    module.setattr("VERSION", env!("CARGO_PKG_VERSION"))?;
    module.setattr("call", PyCFunction::new_closure(py, Some(c"call"), None, |a, _| call(a))?)?;
    module.setattr("main", PyCFunction::new_closure(py, Some(c"main"), None, |a, _| main(a))?)?;
    Ok(module)
}

/// Does one job without the GIL. Returns its answer, and its messages with their kinds.
fn call(args: &Bound<'_, PyTuple>) -> PyResult<Py<PyTuple>> {
    let (py, (name, request)) = (args.py(), args.extract::<(String, Bound<'_, PyDict>)>()?);
    let (sender, receiver) = mpsc::channel();
    let listener = Listener::new(move |message| _ = sender.send(describe(message)));
    let job = jobs::prepare(&name, &Request::new(request, listener))?;
    let pool = threads::pool()?;
    let outcome = py.detach(|| catch_unwind(AssertUnwindSafe(|| pool.install(job))));

    let mut messages = Vec::from_iter(receiver.try_iter());
    let mut answer = Answer::new();
    match outcome {
        Ok(Ok(given)) => answer = given,
        Ok(Err(error)) => messages.push((kind(error.kind()), text(error.message(), "error: "))),
        Err(panic) => {
            let cause = panic.downcast_ref::<String>().map(String::as_str);
            let cause = cause.or(panic.downcast_ref::<&str>().copied()).unwrap_or("no message");
            messages.push(("bug", format!("Atoll has hit a bug of its own: {cause}")));
        }
    }
    let fields = PyDict::new(py);
    for (key, bytes) in answer {
        fields.set_item(key, PyBytes::new(py, &bytes))?;
    }
    Ok((fields, messages).into_pyobject(py)?.unbind())
}

fn describe(message: &Message) -> (&'static str, String) {
    match message.level() {
        Level::Note => ("note", message.to_string()),
        Level::Warning | Level::Error => ("warning", text(message, "warning: ")),
    }
}

/// Python heads a message with its class.
fn text(message: &Message, head: &str) -> String {
    let text = message.to_string();
    text.strip_prefix(head).unwrap_or(&text).to_owned()
}

fn kind(kind: ErrorKind) -> &'static str {
    match kind {
        ErrorKind::Usage => "usage",
        ErrorKind::Io => "file",
        _ => "rejected",
    }
}

/// Runs the command, and returns its exit status.
fn main(args: &Bound<'_, PyTuple>) -> PyResult<u8> {
    let words = args.get_item(0)?.extract()?;
    let status = args.py().detach(|| catch_unwind(|| atoll_cli::main(words))).ok();
    // Rust's runtime does this for a binary.
    _ = std::io::stdout().flush();
    Ok((0..PANICKED).find(|&code| Some(ExitCode::from(code)) == status).unwrap_or(PANICKED))
}
