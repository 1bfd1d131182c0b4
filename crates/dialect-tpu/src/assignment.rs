//! Which TPU runs each core of each replica.

use crate::error::require;
use crate::{Error, Topology};
use atoll_dialect_device::DeviceName;
use atoll_ir_core::collections::HashSet;
use atoll_ir_core::{Attr, Dict, intern};

/// The devices of a replicated computation. [`Devices::assign`](crate::Devices::assign) makes one.
#[derive(Clone, Debug)]
pub struct Assignment<'a> {
    compilation_device: DeviceName<'a>,
    cores: usize,
    /// The cores of the first replica, then those of the second, and so on.
    tpus: Vec<DeviceName<'a>>,
    /// XLA's number for each of `tpus`, if there is a topology.
    ids: Option<Vec<i64>>,
}

impl<'a> Assignment<'a> {
    /// The CPU that compiles the program.
    pub fn compilation_device(&self) -> DeviceName<'a> {
        self.compilation_device
    }

    /// The number of replicas.
    pub fn replicas(&self) -> usize {
        self.tpus.len() / self.cores
    }

    /// The number of cores in each replica.
    pub fn cores(&self) -> usize {
        self.cores
    }

    /// The TPU of one logical core of one replica.
    pub fn tpu(&self, replica: usize, core: usize) -> DeviceName<'a> {
        self.tpus[replica * self.cores + core]
    }

    /// The host of [`Assignment::tpu`].
    pub fn host(&self, replica: usize, core: usize) -> DeviceName<'a> {
        self.tpu(replica, core).host()
    }

    /// For each logical core, XLA's number for its TPU in each replica. `None` without a topology.
    pub fn device_ids(&self) -> Option<Vec<Vec<i64>>> {
        let ids = self.ids.as_ref()?;
        let of_core = |core| ids.iter().copied().skip(core).step_by(self.cores).collect();
        Some((0..self.cores).map(of_core).collect())
    }

    /// The `devices` of a `replicate`: what each [`core_alias`] and [`host_alias`] stands for.
    pub fn aliases(&self) -> Dict {
        let mut entries = Vec::with_capacity(2 * self.cores);
        for core in 0..self.cores {
            let tpus = || self.tpus.iter().skip(core).step_by(self.cores);
            let names = tpus().map(|tpu| tpu.to_string());
            entries.push((intern(&core_alias(core)), Attr::array(names)));
            let names = tpus().map(|tpu| tpu.host().to_string());
            entries.push((intern(&host_alias(core)), Attr::array(names)));
        }
        Dict::from_entries(entries)
    }

    pub(crate) fn in_order(
        system: &System<'a>,
        replicas: usize,
        cores: usize,
    ) -> Result<Self, Error> {
        let mut tpus = system.tasks.concat();
        let count = tpus.len();
        require!(count > 0, "the module lists no TPU");
        require!(
            replicas == 1 || replicas == count,
            "without a `topology` there must be 1 replica or {count}, not {replicas}"
        );
        require!(cores == 1, "without a `topology` each replica has 1 core, not {cores}");
        tpus.truncate(replicas);
        Ok(Assignment { compilation_device: system.compilation_device, cores, tpus, ids: None })
    }

    pub(crate) fn at_coordinates(
        system: &System<'a>,
        replicas: usize,
        cores: usize,
        topology: &Topology,
        coordinates: &[i64],
    ) -> Result<Self, Error> {
        let (got, want) = (topology.tasks(), system.tasks.len());
        require!(got == want, "the topology has {got} tasks, but the module lists {want}");
        let (got, want) = (topology.tpus_per_task(), system.tasks[0].len());
        require!(got == want, "the topology has {got} TPUs per task, but the module lists {want}");
        require!(replicas > 0 && cores > 0, "there must be at least one replica and one core");
        let (places, rest) = coordinates.as_chunks::<4>();
        require!(
            rest.is_empty() && Some(places.len()) == replicas.checked_mul(cores),
            "`device_assignment` has {} numbers, but needs 4 for each of {cores} cores in {replicas} replicas",
            coordinates.len()
        );

        let (mut tpus, mut ids) = (Vec::new(), Vec::new());
        let mut taken: HashSet<i64> = HashSet::default();
        for &place in places {
            let (Some(id), Some((task, index))) = (topology.id(place), topology.tpu_at(place))
            else {
                return Err(Error::new(format!("the topology has no TPU at {place:?}")));
            };
            require!(taken.insert(id), "`device_assignment` uses the TPU at {place:?} twice");
            tpus.push(system.tasks[task][index]);
            ids.push(id);
        }
        Ok(Assignment {
            compilation_device: system.compilation_device,
            cores,
            tpus,
            ids: Some(ids),
        })
    }
}

/// The alias by which the body of a `replicate` names the TPU of its logical core `core`.
pub fn core_alias(core: usize) -> String {
    format!("TPU_REPLICATED_CORE_{core}")
}

/// The alias by which the body of a `replicate` names the host of its logical core `core`.
pub fn host_alias(core: usize) -> String {
    format!("TPU_REPLICATED_HOST_{core}")
}

/// The tasks that have TPUs, in order. Each has equally many.
pub(crate) struct System<'a> {
    /// The CPU of the first task.
    pub compilation_device: DeviceName<'a>,
    /// The TPUs of each task, in order.
    pub tasks: Vec<Vec<DeviceName<'a>>>,
}
