//! Makes a TPU model run on a CPU.

use crate::error::Result;
use crate::model::{Content, Model};
use crate::origin::Origin;
use atoll_graphdef::{CpuOptions, Transfer};

impl Model {
    /// Rewrites a GraphDef, a MetaGraph or a SavedModel so that it runs on a CPU. Notes list the
    /// tensors that take the place of infeed and outfeed, and a warning names the variables
    /// whose writes by other replicas are lost.
    pub fn to_cpu(self, options: &CpuOptions) -> Result<Model> {
        let (file, origin) = self.into_graph_file()?;
        let (file, report) = file.to_cpu(options).map_err(|error| origin.reject(error))?;
        for warning in report.warnings {
            origin.report(warning);
        }
        list("infeed is now these placeholders", &report.inputs, &origin);
        list("outfeed is now these outputs", &report.outputs, &origin);
        Ok(Model { content: Content::Converted(file), origin })
    }
}

fn list(title: &str, transfers: &[Transfer], origin: &Origin) {
    if transfers.is_empty() {
        return;
    }
    let mut text = format!("{title}:");
    for Transfer { tensor, ty, is_per_step, .. } in transfers {
        let rows = if *is_per_step { "  one row for each step" } else { "" };
        text += &format!("\n  {}  {ty}{rows}", tensor.escape_debug());
    }
    origin.note(text);
}
