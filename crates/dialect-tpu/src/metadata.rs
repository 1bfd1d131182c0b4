//! What the TPU compiler is told about a program, beside its text.

use crate::{Error, Sharding};
use atoll_dialect_tf::types;
use atoll_ir_core::Type;
use atoll_proto::tpu::tpu_compile_metadata_proto::arg::{EnableXlaSharding, Kind};
use atoll_proto::tpu::tpu_compile_metadata_proto::{Arg, Retval};
use atoll_proto::tpu::{TPUCompileMetadataProto, TPUCompileOptions};
use atoll_proto::xla::debug_options::StepMarkerLocation;
use atoll_proto::xla::device_assignment_proto::ComputationDevice;
use atoll_proto::xla::{DeviceAssignmentProto, OpSharding};
use atoll_proto::{Enumeration, Message, TensorShapeProto};
use std::mem::take;

/// TensorFlow's `TPUCompileMetadataProto`. Fields that it does not name survive a round trip.
#[derive(Clone, Debug, Default, PartialEq)]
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
    /// The fields that those above do not stand for.
    others: TPUCompileMetadataProto,
}

/// One argument in a [`CompileMetadata`].
#[derive(Clone, Debug, Default, PartialEq)]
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
    /// The result that must be given the sharding which XLA chooses for this.
    pub result_with_same_sharding: i64,
    /// The fields that those above do not stand for.
    others: Arg,
}

/// The number by which the runtime's cache knows a module's text: FarmHash's `Fingerprint64`.
pub fn fingerprint(text: &[u8]) -> u64 {
    farmhash::fingerprint64(text)
}

impl CompileMetadata {
    /// The number of a step marker such as `STEP_MARK_AT_ENTRY`, which is also what "" means.
    pub fn step_marker_named(name: &str) -> Option<i64> {
        if name.is_empty() {
            return Some(0);
        }
        Some(StepMarkerLocation::from_proto_name(name)?.to_i32().into())
    }

    /// Reads the binary form.
    pub fn decode(bytes: &[u8]) -> Result<Self, Error> {
        let proto = TPUCompileMetadataProto::decode_slice(bytes).ok();
        proto
            .and_then(CompileMetadata::from_proto)
            .ok_or_else(|| Error::new("this is not an encoded `TPUCompileMetadataProto`"))
    }

    /// Writes the binary form.
    pub fn encode(&self) -> Vec<u8> {
        self.to_proto().encode()
    }

    /// Writes the text form, for people to read.
    pub fn to_text(&self) -> String {
        self.to_proto().to_text().unwrap_or_else(|error| format!("# {error}\n"))
    }

    /// Passes an encoded `TPUCompileOptions` on to the compiler.
    pub fn set_compile_options(&mut self, encoded: &[u8]) -> Result<(), Error> {
        let options = TPUCompileOptions::decode_slice(encoded)
            .map_err(|_| Error::new("this is not an encoded `TPUCompileOptions`"))?;
        self.others.compile_options = options.into();
        Ok(())
    }

    fn from_proto(mut proto: TPUCompileMetadataProto) -> Option<Self> {
        let args = take(&mut proto.args).into_iter().map(Argument::from_proto);
        let results = take(&mut proto.retvals).into_iter().map(|it| sharding(it.sharding.into()));
        let device_ids = proto.device_assignment.take().map(|assignment| {
            assignment.computation_devices.into_iter().map(|core| core.replica_device_ids).collect()
        });
        Some(CompileMetadata {
            args: args.collect::<Option<_>>()?,
            results: results.collect::<Option<_>>()?,
            replicas: take(&mut proto.num_replicas) as usize,
            cores: take(&mut proto.num_cores_per_replica) as usize,
            device_ids,
            step_marker: take(&mut proto.step_marker_location).to_i32().into(),
            uses_spmd: take(&mut proto.use_spmd_for_xla_partitioning),
            uses_shardy: take(&mut proto.use_shardy_partitioner),
            fingerprint: take(&mut proto.mlir_fingerprint),
            others: proto,
        })
    }

    fn to_proto(&self) -> TPUCompileMetadataProto {
        let result = |sharding: &Option<Sharding>| Retval {
            sharding: sharding.as_ref().map(Sharding::to_proto).into(),
            ..Retval::default()
        };
        TPUCompileMetadataProto {
            args: self.args.iter().map(Argument::to_proto).collect(),
            retvals: self.results.iter().map(result).collect(),
            num_replicas: self.replicas as i32,
            num_cores_per_replica: self.cores as i32,
            device_assignment: self.device_ids.as_deref().map(device_assignment).into(),
            step_marker_location: (self.step_marker as i32).into(),
            use_spmd_for_xla_partitioning: self.uses_spmd,
            use_shardy_partitioner: self.uses_shardy,
            mlir_fingerprint: self.fingerprint,
            ..self.others.clone()
        }
    }
}

impl Argument {
    /// An argument of the tensor type `ty`. `None` if TensorFlow has no such elements.
    pub fn of_type(ty: Type) -> Option<Self> {
        let others = Arg {
            dtype: types::to_data_type(ty.element())?.into(),
            shape: TensorShapeProto::new(ty.shape()).into(),
            kind: if types::is_resource(ty) { Kind::VARIABLE } else { Kind::PARAMETER }.into(),
            ..Arg::default()
        };
        Some(Argument { others, ..Argument::default() })
    }

    fn from_proto(mut proto: Arg) -> Option<Self> {
        let allows_xla_sharding = proto.enable_xla_sharding == EnableXlaSharding::ALLOWED;
        if allows_xla_sharding {
            proto.enable_xla_sharding = Default::default();
        }
        Some(Argument {
            sharding: sharding(proto.sharding.take())?,
            is_same_across_replicas: take(&mut proto.is_same_data_across_replicas),
            allows_xla_sharding,
            has_unrestricted_layout: take(&mut proto.unrestricted_layout),
            is_bounded_dynamic: take(&mut proto.is_bounded_dynamic_dim),
            result_with_same_sharding: take(&mut proto.retval_index_for_sharding).into(),
            others: proto,
        })
    }

    fn to_proto(&self) -> Arg {
        let mut proto = Arg {
            sharding: self.sharding.as_ref().map(Sharding::to_proto).into(),
            is_same_data_across_replicas: self.is_same_across_replicas,
            unrestricted_layout: self.has_unrestricted_layout,
            is_bounded_dynamic_dim: self.is_bounded_dynamic.clone(),
            retval_index_for_sharding: self.result_with_same_sharding as i32,
            ..self.others.clone()
        };
        if self.allows_xla_sharding {
            proto.enable_xla_sharding = EnableXlaSharding::ALLOWED.into();
        }
        proto
    }
}

/// The sharding that `proto` is, if there is one. `None` if it is of no known kind.
fn sharding(proto: Option<OpSharding>) -> Option<Option<Sharding>> {
    match proto {
        Some(proto) => Sharding::from_proto(proto).map(Some),
        None => Some(None),
    }
}

fn device_assignment(cores: &[Vec<i64>]) -> DeviceAssignmentProto {
    let core = |ids: &Vec<i64>| ComputationDevice {
        replica_device_ids: ids.clone(),
        ..Default::default()
    };
    DeviceAssignmentProto {
        replica_count: cores.first().map_or(0, Vec::len) as i32,
        computation_count: cores.len() as i32,
        computation_devices: cores.iter().map(core).collect(),
        ..Default::default()
    }
}

#[cfg(test)]
mod tests {
    use super::*;
    use atoll_ir_core::DYNAMIC;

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
        assert_eq!(CompileMetadata::decode(&example().encode()).unwrap(), example());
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
