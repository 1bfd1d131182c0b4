//! Each job: it takes its arguments while it has the GIL, and then works without.

use crate::request::Request;
use atoll::{
    CompileOptions, CpuOptions, Error, ErrorKind, ExplainOptions, FreezeOptions, Model,
    OpenOptions, ReportStyle, RunOptions, Stage, Verdict, ViewFormat, ViewOptions,
};
use pyo3::PyResult;
use pyo3::exceptions::PyValueError;
use pyo3::pybacked::PyBackedBytes;
use std::path::{Path, PathBuf};

/// Texts and `.npy` files, by name.
pub(crate) type Answer = Vec<(String, Vec<u8>)>;
type Job = Box<dyn FnOnce() -> atoll::Result<Answer> + Send>;

pub(crate) fn prepare(name: &str, request: &Request<'_>) -> PyResult<Job> {
    match name {
        "compile" => compile(request),
        "to_cpu" => to_cpu(request),
        "freeze" => freeze(request),
        "run" => run(request),
        "check" => check(request),
        "explain" => explain(request),
        "view" => view(request),
        _ => Err(PyValueError::new_err(format!("there is no job {name:?}"))),
    }
}

fn compile(request: &Request<'_>) -> PyResult<Job> {
    let (source, output) = (request.source("model")?, request.required::<PathBuf>("output")?);
    let stop_after = request.get::<String>("stop_after")?;
    Ok(Box::new(move || {
        let stop_after = match stop_after.as_deref() {
            None => None,
            Some("clustering") => Some(Stage::Clustering),
            Some("runtime") => Some(Stage::Runtime),
            Some(_) => return Err(Error::usage("`stop_after` is \"clustering\" or \"runtime\"")),
        };
        let options = CompileOptions { stop_after, ..CompileOptions::default() };
        save(source.open()?.compile(&options)?, &output)
    }))
}

fn to_cpu(request: &Request<'_>) -> PyResult<Job> {
    let (source, output) = (request.source("model")?, request.required::<PathBuf>("output")?);
    let mut options = CpuOptions::default();
    options.bf16_to_f32 = request.or_default("bf16_to_f32")?;
    Ok(Box::new(move || save(source.open()?.to_cpu(&options)?, &output)))
}

fn freeze(request: &Request<'_>) -> PyResult<Job> {
    let (source, output) = (request.source("model")?, request.required::<PathBuf>("output")?);
    let options = FreezeOptions { checkpoint: request.get("checkpoint")? };
    Ok(Box::new(move || save(source.open()?.freeze(&options)?, &output)))
}

fn texts<const N: usize>(fields: [(&str, String); N]) -> Answer {
    fields.map(|(name, text)| (name.into(), text.into())).into()
}

fn save(model: Model, output: &Path) -> atoll::Result<Answer> {
    model.save(output)?;
    // The caller need not wait until the memory is free.
    rayon::spawn(move || drop(model));
    Ok(Answer::new())
}

fn run(request: &Request<'_>) -> PyResult<Job> {
    let (source, options) = (request.source("model")?, run_options(request)?);
    Ok(Box::new(move || {
        let results = source.open()?.run(&options()?)?;
        let mut answer = texts([("text", results.to_string())]);
        for (group, arrays) in [("outputs", results.outputs()), ("variables", results.variables())]
        {
            for (name, tensor) in arrays {
                answer.push((format!("{group}/{name}"), atoll::encode_array(tensor)?));
            }
        }
        Ok(answer)
    }))
}

fn check(request: &Request<'_>) -> PyResult<Job> {
    let (source, options) = (request.source("model")?, run_options(request)?);
    let other = request.get::<PathBuf>("other")?.map(|_| request.source("other")).transpose()?;
    Ok(Box::new(move || {
        let comparison = match other {
            None => source.open()?.check(&options()?)?,
            Some(mut other) => {
                // The options for a graph mean nothing for the MLIR that it was compiled to.
                let other = other.open().or_else(|error| {
                    let listener = other.options.listener.clone();
                    other.options = OpenOptions { listener, ..OpenOptions::default() };
                    if error.kind() == ErrorKind::Usage { other.open() } else { Err(error) }
                });
                source.open()?.check_against(other?, &options()?)?
            }
        };
        let verdict = match comparison.verdict() {
            Verdict::Same => "same",
            Verdict::Undecided => "undecided",
            Verdict::Different => "different",
        };
        Ok(texts([("text", comparison.to_string()), ("verdict", verdict.into())]))
    }))
}

fn run_options(
    request: &Request<'_>,
) -> PyResult<impl FnOnce() -> atoll::Result<RunOptions> + use<>> {
    let mut options = RunOptions::default();
    options.seed = request.or_default("seed")?;
    options.function = request.get("function")?;
    options.exact = request.or_default("exact")?;
    options.max_steps = request.get("max_steps")?.unwrap_or(options.max_steps);
    let inputs: Vec<(String, PyBackedBytes)> = request.or_default("inputs")?;
    Ok(move || {
        for (name, bytes) in inputs {
            let tensor = atoll::decode_array(&name, &bytes)?;
            options.inputs.insert(name, tensor);
        }
        Ok(options)
    })
}

fn explain(request: &Request<'_>) -> PyResult<Job> {
    let (source, tpu) = (request.source("model")?, request.get::<String>("tpu")?);
    let (as_tpu, batch) = (request.or_default("as_tpu")?, request.get("batch")?);
    Ok(Box::new(move || {
        let tpu = tpu.map(|name| name.parse()).transpose().map_err(Error::usage)?;
        let explanation = source.open()?.explain_with(&ExplainOptions { as_tpu, tpu, batch })?;
        Ok(texts([
            ("text", explanation.to_text(ReportStyle::Brief)),
            ("json", explanation.to_text(ReportStyle::Json)),
        ]))
    }))
}

fn view(request: &Request<'_>) -> PyResult<Job> {
    let (mut source, output) = (request.source("model")?, request.get::<PathBuf>("output")?);
    source.options.registry = atoll::passes::registry().allow_unregistered(true);
    let stage = request.get("stage")?;
    Ok(Box::new(move || {
        let format = output.as_ref().map_or(Ok(ViewFormat::Page), ViewFormat::named_by)?;
        let view = source.open()?.view(&ViewOptions { format, pipeline: None, stage })?;
        if let Some(output) = output {
            view.save(output)?;
        }
        let error = view.error().map(Error::to_string).unwrap_or_default();
        Ok(texts([("text", view.text().into()), ("error", error)]))
    }))
}
