//! Where each TPU lies in the mesh.

use crate::Error;
use crate::error::require;
use atoll_dialect_tf::wire::{Malformed, Writer, fields};
use atoll_ir_core::collections::HashMap;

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

const MESH_SHAPE: u32 = 1;
const TASKS: u32 = 2;
const TPUS_PER_TASK: u32 = 3;
const COORDINATES: u32 = 4;

impl Topology {
    /// A mesh whose TPUs are shared equally among `tasks`. `places` has those of the first task,
    /// then those of the second, and so on.
    pub fn new(mesh_shape: [i64; 4], tasks: usize, places: Vec<[i64; 4]>) -> Result<Self, Error> {
        let size = mesh_shape.iter().try_fold(1_i64, |size, &side| size.checked_mul(side));
        require!(
            size.is_some() && mesh_shape.iter().all(|&side| side > 0),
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
        let mut lists: [Vec<i64>; 5] = Default::default();
        let read = fields(bytes).try_for_each(|field| {
            let field = field?;
            match lists.get_mut(field.number as usize) {
                Some(list) => field.ints().try_for_each(|int| int.map(|int| list.push(int))),
                None => Ok(()),
            }
        });
        read.map_err(|Malformed| Error::new("the `topology` is not an encoded `TopologyProto`"))?;
        let list = |number: u32| &lists[number as usize][..];
        let count =
            |number| list(number).last().and_then(|&n| n.try_into().ok()).unwrap_or(0_usize);

        let mesh_shape = list(MESH_SHAPE).try_into().map_err(|_| {
            Error::new(format!(
                "the topology's mesh has {} dimensions, not 4",
                list(MESH_SHAPE).len()
            ))
        })?;
        let (tasks, per_task) = (count(TASKS), count(TPUS_PER_TASK));
        let (places, rest) = list(COORDINATES).as_chunks::<4>();
        require!(
            rest.is_empty() && Some(places.len()) == tasks.checked_mul(per_task),
            "the topology has {} coordinates, but needs 4 for each of {per_task} TPUs in {tasks} tasks",
            list(COORDINATES).len()
        );
        Topology::new(mesh_shape, tasks, places.to_vec())
    }

    /// Writes a `TopologyProto`.
    pub fn encode(&self) -> Vec<u8> {
        let mut w = Writer::new();
        w.packed_ints(MESH_SHAPE, self.mesh_shape);
        w.nonzero(TASKS, self.tasks as i64);
        w.nonzero(TPUS_PER_TASK, self.tpus_per_task() as i64);
        w.packed_ints(COORDINATES, self.places.as_flattened().iter().copied());
        w.finish()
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
