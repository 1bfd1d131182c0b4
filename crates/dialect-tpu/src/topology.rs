//! Where each TPU lies in the mesh.

use crate::Error;
use crate::error::require;
use atoll_ir_core::collections::HashMap;
use atoll_proto::Message;
use atoll_proto::tpu::TopologyProto;

/// A mesh of TPU cores. A place in it is `[x, y, z, core]`.
#[derive(Clone, Debug)]
pub struct Topology {
    mesh_shape: [i64; 4],
    tasks: usize,
    /// The places of the first task's TPUs, then those of the second, and so on.
    places: Vec<[i64; 4]>,
    /// The inverse of `places`.
    indices: HashMap<[i64; 4], usize>,
}

impl Topology {
    /// A mesh whose TPUs are shared equally among `tasks`. `places` has those of the first task,
    /// then those of the second, and so on.
    pub fn new(mesh_shape: [i64; 4], tasks: usize, places: Vec<[i64; 4]>) -> Result<Self, Error> {
        let size = mesh_shape.iter().try_fold(1_i64, |size, &side| size.checked_mul(side));
        require!(
            size.is_some() && mesh_shape.iter().all(|&side| side > 0 && side <= i32::MAX.into()),
            "a mesh cannot have the shape {mesh_shape:?}"
        );
        require!(
            tasks > 0 && places.len().is_multiple_of(tasks),
            "the topology's {} TPUs cannot be shared among {tasks} tasks",
            places.len()
        );
        let mut topology = Topology { mesh_shape, tasks, places, indices: HashMap::default() };
        for (index, &place) in topology.places.iter().enumerate() {
            require!(
                topology.id(place).is_some(),
                "the topology has a TPU at {place:?}, outside its mesh {mesh_shape:?}"
            );
            let is_new = topology.indices.insert(place, index).is_none();
            require!(is_new, "the topology has two TPUs at {place:?}");
        }
        Ok(topology)
    }

    /// Reads a `TopologyProto`.
    pub fn decode(bytes: &[u8]) -> Result<Self, Error> {
        let proto = TopologyProto::decode_slice(bytes)
            .map_err(|_| Error::new("the `topology` is not an encoded `TopologyProto`"))?;
        let mesh_shape = <[i32; 4]>::try_from(&proto.mesh_shape[..]).map_err(|_| {
            let rank = proto.mesh_shape.len();
            Error::new(format!("the topology's mesh has {rank} dimensions, not 4"))
        })?;
        let count = |number: i32| usize::try_from(number).unwrap_or(0);
        let (tasks, per_task) = (count(proto.num_tasks), count(proto.num_tpu_devices_per_task));
        let (places, rest) = proto.device_coordinates.as_chunks::<4>();
        require!(
            rest.is_empty() && Some(places.len()) == tasks.checked_mul(per_task),
            "the topology has {} coordinates, but needs 4 for each of {per_task} TPUs in {tasks} tasks",
            proto.device_coordinates.len()
        );
        let places = places.iter().map(|place| place.map(i64::from)).collect();
        Topology::new(mesh_shape.map(i64::from), tasks, places)
    }

    /// Writes a `TopologyProto`.
    pub fn encode(&self) -> Vec<u8> {
        let narrow = |numbers: &[i64]| numbers.iter().map(|&number| number as i32).collect();
        let proto = TopologyProto {
            mesh_shape: narrow(&self.mesh_shape),
            num_tasks: self.tasks as i32,
            num_tpu_devices_per_task: self.tpus_per_task() as i32,
            device_coordinates: narrow(self.places.as_flattened()),
            ..TopologyProto::default()
        };
        proto.encode()
    }

    /// The size of the mesh in each dimension.
    pub fn mesh_shape(&self) -> [i64; 4] {
        self.mesh_shape
    }

    /// The number of tasks.
    pub fn tasks(&self) -> usize {
        self.tasks
    }

    /// The number of TPUs that each task has.
    pub fn tpus_per_task(&self) -> usize {
        self.places.len() / self.tasks
    }

    /// The task of the TPU at `place`, and which of the task's TPUs it is.
    pub fn tpu_at(&self, place: [i64; 4]) -> Option<(usize, usize)> {
        let index = self.indices.get(&place)?;
        Some((index / self.tpus_per_task(), index % self.tpus_per_task()))
    }

    /// XLA's number for `place`, if that is inside the mesh.
    pub fn id(&self, place: [i64; 4]) -> Option<i64> {
        let is_inside = place.iter().zip(self.mesh_shape).all(|(at, side)| (0..side).contains(at));
        let ([x, y, z, core], [width, height, _, cores]) = (place, self.mesh_shape);
        is_inside.then(|| (x + width * (y + height * z)) * cores + core)
    }
}
