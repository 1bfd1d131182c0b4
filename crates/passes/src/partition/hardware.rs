//! Devices as data: the ops that each runs, and what its work costs.

use crate::prelude::*;
use atoll_dialect_lite::ops::{Custom, is_constant, kind_name};
use atoll_dialect_lite::quant::{Stats, storage_type};
use atoll_dialect_lite::{InferenceType, Tfl, arithmetic_estimate};
use serde_json::{Map, Value as Json};

/// The device that runs whatever no other does, and holds a model's inputs and outputs.
const HOST: &str = "CPU";

pub(super) const HARDWARE: PassOption = PassOption::text(
    "hardware",
    "",
    "More devices than `CPU` and `GPU`, as JSON in single quotes.",
);

/// The devices that can be asked for by name.
#[derive(Clone, Debug)]
pub struct Hardware {
    devices: Vec<Device>,
}

/// One device. A unit of cost is one arithmetic operation on the built-in `CPU`.
#[derive(Clone, Debug)]
pub struct Device {
    name: String,
    /// The names of its ops without `tfl.`, or `None` for all ops.
    ops: Option<HashSet<String>>,
    custom_ops: Vec<String>,
    inference_types: Vec<InferenceType>,
    /// Whether it also takes quantized ops, and runs them in floats.
    dequantizes: bool,
    /// For one arithmetic operation, and for each element that an op only moves.
    arithmetic_cost: f64,
    copy_cost: f64,
    /// For quantizing or dequantizing one element.
    conversion_cost: f64,
    /// For each tensor that goes to it or comes from it, and for each byte.
    transfer_cost: f64,
    transfer_cost_per_byte: f64,
}

/// An estimate, by what it is spent on.
#[derive(Clone, Copy, Debug, Default, PartialEq)]
pub struct Cost {
    /// Running ops.
    pub compute: f64,
    /// Moving tensors between devices.
    pub transfer: f64,
    /// Quantizing and dequantizing tensors between runs of ops.
    pub conversion: f64,
}

/// A device, and the numbers that it computes in.
#[derive(Clone, Copy)]
pub(super) struct Target<'a> {
    pub(super) device: &'a Device,
    pub(super) inference_type: InferenceType,
}

impl Hardware {
    /// `CPU` and `GPU`.
    pub fn new() -> Hardware {
        let mut hardware = Hardware { devices: Vec::new() };
        hardware.add(include_str!("devices.json")).expect("the built-in devices are valid");
        hardware
    }

    /// Adds the device that `json` describes, or each of a list, and returns their names. One that
    /// has the name of another replaces it.
    pub fn add(&mut self, json: &str) -> std::result::Result<Vec<String>, String> {
        let json: Json = serde_json::from_str(json).map_err(|error| error.to_string())?;
        let mut names = Vec::new();
        for item in json.as_array().map_or(std::slice::from_ref(&json), Vec::as_slice) {
            let device = Device::parse(item)?;
            self.devices.retain(|other| !other.name.eq_ignore_ascii_case(&device.name));
            names.push(device.name.clone());
            self.devices.push(device);
        }
        Ok(names)
    }

    /// The device called `name`, in capitals or not.
    pub fn get(&self, name: &str) -> std::result::Result<&Device, String> {
        self.devices.iter().find(|device| device.name.eq_ignore_ascii_case(name)).ok_or_else(|| {
            let known = Vec::from_iter(self.devices.iter().map(Device::name)).join(", ");
            format!("there is no device `{}`, only {known}", name.escape_debug())
        })
    }

    pub(super) fn host(&self) -> &Device {
        self.get(HOST).expect("a device can be replaced, but not removed")
    }

    /// The devices that the pass's option `hardware` adds to.
    pub(super) fn of_pass(cx: &Context<'_>, module: &Module) -> Result<Hardware> {
        let mut hardware = Hardware::new();
        if !cx.text(&HARDWARE).is_empty() {
            let added = hardware.add(cx.text(&HARDWARE));
            added.map_err(|fault| {
                module.error(format!("the option `hardware` is wrong: {fault}"))
            })?;
        }
        Ok(hardware)
    }

    /// The device that `op` names, if it names one.
    pub(super) fn device_of(&self, ir: &Body, op: Op) -> Result<Option<&Device>> {
        let Some(name) = ir.str_attr(op, atoll_dialect_lite::keys::DEVICE) else { return Ok(None) };
        let error = |fault| {
            ir.error(op, format_args!("has no cost: {fault}"))
                .help("describe it in the option `hardware`")
        };
        self.get(name).map(Some).map_err(error)
    }
}

impl Default for Hardware {
    fn default() -> Hardware {
        Hardware::new()
    }
}

impl Device {
    fn parse(json: &Json) -> Parsed<Device> {
        let mut fields = Fields(json.as_object().ok_or("a device must be an object")?.clone());
        let is_word = |name: &&str| {
            !name.is_empty() && name.chars().all(|c| c.is_alphanumeric() || "_-".contains(c))
        };
        let name = fields.take("name", "letters and digits", |it| {
            Some(it.as_str().filter(is_word)?.to_owned())
        })?;
        let arithmetic_cost =
            fields.cost("arithmetic_cost")?.ok_or("a device needs an `arithmetic_cost`")?;
        let device = Device {
            name: name.ok_or("a device needs a `name`")?,
            ops: fields.words("ops", "op of TFLite's", builtin)?.map(HashSet::from_iter),
            custom_ops: fields
                .words("custom_ops", "name", |code| Some(code.to_owned()))?
                .unwrap_or_default(),
            inference_types: (fields.words(
                "inference_types",
                "inference type",
                InferenceType::named,
            )?)
            .unwrap_or(InferenceType::ALL.to_vec()),
            dequantizes: fields
                .take("dequantizes", "`true` or `false`", Json::as_bool)?
                .unwrap_or(false),
            arithmetic_cost,
            copy_cost: fields.cost("copy_cost")?.unwrap_or(arithmetic_cost),
            conversion_cost: fields.cost("conversion_cost")?.unwrap_or(arithmetic_cost),
            transfer_cost: fields.cost("transfer_cost")?.unwrap_or(0.0),
            transfer_cost_per_byte: fields.cost("transfer_cost_per_byte")?.unwrap_or(0.0),
        };
        fields
            .0
            .keys()
            .next()
            .map_or(Ok(device), |key| Err(format!("no device has a field {key:?}")))
    }

    /// What `--devices` and attributes call it.
    pub fn name(&self) -> &str {
        &self.name
    }

    /// Whether it has a kernel for ops of this kind, in any numbers.
    pub(super) fn has_kernel(&self, ir: &Body, op: Op) -> bool {
        let (Some(ops), name) = (&self.ops, kind_name(ir, op)) else { return true };
        if ir.isa::<Custom>(op) {
            self.custom_ops.iter().any(|code| *code == name)
        } else {
            ops.contains(&*name) || ir.isa::<Stats>(op)
        }
    }

    /// How it would run ops that compute in `wanted`, if it can.
    pub(super) fn target(&self, wanted: InferenceType) -> Option<Target<'_>> {
        let float = self.dequantizes.then_some(InferenceType::Float);
        let inference_type =
            [wanted].into_iter().chain(float).find(|it| self.inference_types.contains(it))?;
        Some(Target { device: self, inference_type })
    }

    /// The cost of `op`, as an `f32` since attributes hold that. Quantizing is counted where a tensor
    /// goes from one run of ops to the next.
    pub(super) fn cost(&self, ir: &Body, op: Op) -> f32 {
        use Tfl::*;
        match Tfl::of(ir.def(op)) {
            _ if !does_work(ir, op) || ir.isa::<Stats>(op) => 0.0,
            Some(Quantize | Dequantize) => 0.0,
            Some(
                Concatenation | Pack | Unpack | Split | SplitV | Reshape | Squeeze | ExpandDims
                | Transpose,
            ) => {
                self.copy_cost as f32
                    * ir.operands(op).iter().map(|&value| elements(ir.ty(value))).sum::<f64>()
                        as f32
            }
            _ => self.arithmetic_cost as f32 * arithmetic_estimate(ir, op) as f32,
        }
    }
}

/// A value, or what is wrong with a device's description.
type Parsed<T> = std::result::Result<T, String>;

/// The fields of a description that have not been read yet.
struct Fields(Map<String, Json>);

impl Fields {
    fn take<T>(
        &mut self,
        key: &str,
        what: &str,
        read: impl Fn(&Json) -> Option<T>,
    ) -> Parsed<Option<T>> {
        self.0
            .remove(key)
            .map(|json| read(&json).ok_or_else(|| format!("`{key}` must be {what}, not {json}")))
            .transpose()
    }

    fn cost(&mut self, key: &str) -> Parsed<Option<f64>> {
        self.take(key, "a number from 0 to 1e12", |json| {
            json.as_f64().filter(|cost| (0.0..=1e12).contains(cost))
        })
    }

    fn words<T>(
        &mut self,
        key: &str,
        what: &str,
        read: impl Fn(&str) -> Option<T>,
    ) -> Parsed<Option<Vec<T>>> {
        let word = |json: &Json| {
            json.as_str().and_then(&read).ok_or_else(|| format!("{json} in `{key}` is no {what}"))
        };
        self.take(key, "a list", |json| json.as_array().cloned())?
            .map(|list| list.iter().map(word).collect())
            .transpose()
    }
}

/// `name` without `tfl.`, if there is such an op.
fn builtin(name: &str) -> Option<String> {
    let name = name.trim_start_matches("tfl.");
    let registry = atoll_dialect_lite::registry();
    registry.op(&format!("tfl.{name}")).or_else(|| registry.op(name)).map(|_| name.to_owned())
}

/// Whether `op` is one that a device runs: no constant, no terminator, and not the function itself.
pub(super) fn does_work(ir: &Body, op: Op) -> bool {
    op != ir.root() && !is_constant(ir, op) && !ir.has_trait(op, Traits::TERMINATOR)
}

/// How many elements a tensor has, with 1 for each size that is not known.
fn elements(ty: Type) -> f64 {
    let count: f64 = ty.shape().unwrap_or_default().iter().map(|size| size.abs() as f64).product();
    if ty.is_tensor() { count.min(i64::MAX as f64) } else { 0.0 }
}

/// The same in bytes. An element that is no number counts as an address.
pub(super) fn bytes(ty: Type) -> f64 {
    let bits = storage_type(ty).unwrap_or(ty.element()).bit_width().unwrap_or(64);
    (elements(ty) * f64::from(if bits == 1 { 8 } else { bits }) / 8.0).ceil()
}

impl Target<'_> {
    /// The cost of handing a tensor of type `ty` from here to `to`.
    pub(super) fn crossing(self, to: Target<'_>, ty: Type) -> Cost {
        let mut cost = Cost::default();
        if self.device.name != to.device.name {
            let one_end =
                |device: &Device| device.transfer_cost + device.transfer_cost_per_byte * bytes(ty);
            cost.transfer = one_end(self.device) + one_end(to.device);
        }
        if storage_type(ty).is_some()
            && self.inference_type.is_quantized() != to.inference_type.is_quantized()
        {
            let in_floats = if self.inference_type.is_quantized() { to } else { self };
            cost.conversion = in_floats.device.conversion_cost * elements(ty);
        }
        cost
    }
}

impl Cost {
    /// The sum of its parts.
    pub fn total(self) -> f64 {
        self.compute + self.transfer + self.conversion
    }
}

impl std::ops::AddAssign for Cost {
    fn add_assign(&mut self, other: Cost) {
        self.compute += other.compute;
        self.transfer += other.transfer;
        self.conversion += other.conversion;
    }
}
