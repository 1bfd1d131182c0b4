//! What the TPU compiler is told about a program, beside its text.

mod schema;

use crate::Sharding;
use crate::message::merge;
use atoll_dialect_tf::types;
use atoll_dialect_tf::wire::{Malformed, Writer, fields};
use atoll_ir_core::{DYNAMIC, Type};

/// TensorFlow's `TPUCompileMetadataProto`. Fields that it does not name survive a round trip.
#[derive(Clone, Debug, Default, PartialEq, Eq)]
pub struct CompileMetadata {
    /// The program's arguments.
    pub args: Vec<Argument>,
    /// The sharding of each result.
    pub results: Vec<Option<Sharding>>,
    /// The number of replicas.
    pub replicas: usize,
    /// The number of cores in each replica.
    pub cores: usize,
    /// See [`Assignment::device_ids`](crate::Assignment::device_ids).
    pub device_ids: Option<Vec<Vec<i64>>>,
    /// Where the profiler marks a step. See [`CompileMetadata::step_marker_named`].
    pub step_marker: i64,
    /// Whether XLA partitions one program among the cores.
    pub uses_spmd: bool,
    /// Whether Shardy is the partitioner.
    pub uses_shardy: bool,
    /// The [`fingerprint`] of the program's text.
    pub fingerprint: u64,
    /// An encoded `TPUCompileOptions`.
    pub compile_options: Option<Vec<u8>>,
    others: Vec<u8>,
}

/// One argument in a [`CompileMetadata`].
#[derive(Clone, Debug, Default, PartialEq, Eq)]
pub struct Argument {
    /// How it is divided among cores.
    pub sharding: Option<Sharding>,
    /// Whether all replicas pass the same value.
    pub is_same_across_replicas: bool,
    /// Whether XLA may keep it in a sharding of its own choice.
    pub allows_xla_sharding: bool,
    /// Whether the runtime may pass it in any layout.
    pub has_unrestricted_layout: bool,
    /// Whether its size is dynamic, with its shape as the bound. Empty, or one flag.
    pub is_bounded_dynamic: Vec<bool>,
    others: Vec<u8>,
}

/// The number by which the runtime's cache knows a module's text: FarmHash's `Fingerprint64`.
pub fn fingerprint(text: &[u8]) -> u64 {
    farmhash::fingerprint64(text)
}

impl CompileMetadata {
    /// The number of a step marker such as `STEP_MARK_AT_ENTRY`, which is also what "" means.
    pub fn step_marker_named(name: &str) -> Option<i64> {
        let position = schema::STEP_MARKERS.iter().position(|known| *known == name);
        position.map(|number| number as i64).or(name.is_empty().then_some(0))
    }

    /// Reads the binary form.
    pub fn decode(bytes: &[u8]) -> Result<Self, Malformed> {
        let (mut metadata, mut others) = (CompileMetadata::default(), Writer::new());
        for field in fields(bytes) {
            let field = field?;
            match field.number {
                1 => metadata.args.push(Argument::decode(field.bytes()?)?),
                2 => {
                    let sharding = fields(field.bytes()?).next().transpose()?;
                    metadata
                        .results
                        .push(sharding.map(|f| decode_sharding(f.bytes()?)).transpose()?);
                }
                3 => metadata.replicas = field.int()? as usize,
                4 => metadata.cores = field.int()? as usize,
                8 => metadata.device_ids = Some(decode_device_ids(field.bytes()?)?),
                12 => metadata.step_marker = field.int()?,
                15 => metadata.uses_spmd = field.int()? != 0,
                17 => metadata.fingerprint = field.int()? as u64,
                21 => metadata.compile_options = Some(field.bytes()?.to_vec()),
                23 => metadata.uses_shardy = field.int()? != 0,
                _ => others.field(field),
            }
        }
        Ok(CompileMetadata { others: others.finish(), ..metadata })
    }

    /// Writes the binary form.
    pub fn encode(&self) -> Vec<u8> {
        let mut w = Writer::new();
        self.args.iter().for_each(|arg| w.bytes(1, arg.encode()));
        for sharding in &self.results {
            w.message(2, |w| sharding.iter().for_each(|sharding| w.bytes(1, sharding.encode())));
        }
        w.nonzero(3, self.replicas as i64);
        w.nonzero(4, self.cores as i64);
        if let Some(cores) = &self.device_ids {
            w.message(8, |w| {
                w.nonzero(1, cores.first().map_or(0, Vec::len) as i64);
                w.nonzero(2, cores.len() as i64);
                cores
                    .iter()
                    .for_each(|ids| w.message(3, |w| w.packed_ints(1, ids.iter().copied())));
            });
        }
        w.nonzero(12, self.step_marker);
        w.nonzero(15, self.uses_spmd.into());
        w.nonzero(17, self.fingerprint as i64);
        self.compile_options.iter().for_each(|options| w.bytes(21, options));
        w.nonzero(23, self.uses_shardy.into());
        merge(w, &self.others)
    }

    /// Writes the text form, for people to read.
    pub fn to_text(&self) -> String {
        let mut text = String::new();
        schema::METADATA.write_text(&self.encode(), 0, &mut text);
        text
    }
}

impl Argument {
    /// An argument of the tensor type `ty`. `None` if TensorFlow has no such elements.
    pub fn of_type(ty: Type) -> Option<Self> {
        const PARAMETER: i64 = 1;
        const VARIABLE: i64 = 2;
        let mut w = Writer::new();
        w.int(1, types::to_data_type(ty.element())?.into());
        w.message(2, |w| match ty.shape() {
            Some(shape) => shape.iter().for_each(|&size| {
                w.message(2, |w| w.nonzero(1, if size == DYNAMIC { -1 } else { size }));
            }),
            None => w.int(3, 1),
        });
        w.int(3, if types::is_resource(ty) { VARIABLE } else { PARAMETER });
        Some(Argument { others: w.finish(), ..Argument::default() })
    }

    fn decode(bytes: &[u8]) -> Result<Self, Malformed> {
        let (mut arg, mut others) = (Argument::default(), Writer::new());
        for field in fields(bytes) {
            let field = field?;
            match field.number {
                4 => arg.sharding = Some(decode_sharding(field.bytes()?)?),
                5 => arg.is_same_across_replicas = field.int()? != 0,
                6 if field.int()? == ALLOWED => arg.allows_xla_sharding = true,
                9 => arg.has_unrestricted_layout = field.int()? != 0,
                12 => field
                    .ints()
                    .try_for_each(|on| on.map(|on| arg.is_bounded_dynamic.push(on != 0)))?,
                _ => others.field(field),
            }
        }
        Ok(Argument { others: others.finish(), ..arg })
    }

    fn encode(&self) -> Vec<u8> {
        let mut w = Writer::new();
        let is_replaced = |number| number == 6 && self.allows_xla_sharding;
        let mut others = Writer::new();
        fields(&self.others)
            .flatten()
            .filter(|f| !is_replaced(f.number))
            .for_each(|f| others.field(f));
        self.sharding.iter().for_each(|sharding| w.bytes(4, sharding.encode()));
        w.nonzero(5, self.is_same_across_replicas.into());
        w.nonzero(6, if self.allows_xla_sharding { ALLOWED } else { 0 });
        w.nonzero(9, self.has_unrestricted_layout.into());
        w.packed_ints(12, self.is_bounded_dynamic.iter().map(|&on| on.into()));
        merge(w, others.as_bytes())
    }
}

/// The value of `enable_xla_sharding` that lets XLA choose.
const ALLOWED: i64 = 2;

fn decode_sharding(bytes: &[u8]) -> Result<Sharding, Malformed> {
    Sharding::parse(bytes).ok_or(Malformed)
}

fn decode_device_ids(bytes: &[u8]) -> Result<Vec<Vec<i64>>, Malformed> {
    let mut cores = Vec::new();
    for field in fields(bytes) {
        let field = field?;
        if field.number == 3 {
            let lists: Vec<_> = fields(field.bytes()?).collect::<Result<_, _>>()?;
            cores.push(lists.into_iter().flat_map(|list| list.ints()).collect::<Result<_, _>>()?);
        }
    }
    Ok(cores)
}

#[cfg(test)]
mod tests {
    use super::*;

    fn example() -> CompileMetadata {
        let mut arg = Argument::of_type(Type::tensor(&[DYNAMIC], Type::F32)).unwrap();
        arg.sharding = Some(Sharding::maximal(0));
        arg.allows_xla_sharding = true;
        CompileMetadata {
            args: vec![arg],
            results: vec![Some(Sharding::replicated())],
            replicas: 2,
            cores: 1,
            device_ids: Some(vec![vec![0, 1]]),
            fingerprint: u64::MAX,
            ..CompileMetadata::default()
        }
    }

    #[test]
    fn binary_form_reads_back() {
        assert_eq!(CompileMetadata::decode(&example().encode()), Ok(example()));
    }

    #[test]
    fn text_form_names_the_fields() {
        let text = example().to_text();
        assert_eq!(
            text.split_whitespace().collect::<Vec<_>>().join(" "),
            "args { dtype: DT_FLOAT shape { dim { size: -1 } } kind: PARAMETER sharding { \
             type: MAXIMAL tile_assignment_dimensions: 1 tile_assignment_devices: 0 } \
             enable_xla_sharding: ALLOWED } retvals { sharding { } } num_replicas: 2 \
             num_cores_per_replica: 1 device_assignment { replica_count: 2 computation_count: 1 \
             computation_devices { replica_device_ids: 0 replica_device_ids: 1 } } \
             mlir_fingerprint: 18446744073709551615"
        );
    }
}
