//! The devices that a module lists, and which of them serve a cluster.

use crate::assignment::{Assignment, System, host_alias};
use crate::error::require;
use crate::{Error, Topology};
use atoll_dialect_device::{DeviceName, Replicate};
use atoll_dialect_tf::keys;
use atoll_ir_core::collections::HashMap;
use atoll_ir_core::{Attr, Body, Dict, Op};

/// The devices in a module's `tf.devices`.
#[derive(Clone, Debug, Default)]
pub struct Devices<'a> {
    names: Vec<DeviceName<'a>>,
}

impl<'a> Devices<'a> {
    /// Reads the devices from a module's attributes. A module that lists none has none.
    pub fn of(module_attrs: &'a Dict) -> Result<Self, Error> {
        let parse = |text: &'a str| {
            DeviceName::parse(text).ok_or_else(|| {
                Error::new(format!("`{}` lists {text:?}, which is no device name", keys::DEVICES))
            })
        };
        let not_a_string = || Error::new(format!("`{}` must list strings", keys::DEVICES));
        let names = match module_attrs.get(keys::DEVICES) {
            None => Ok(Vec::new()),
            Some(Attr::Array(items)) => {
                items.iter().map(|item| parse(item.as_str().ok_or_else(not_a_string)?)).collect()
            }
            Some(Attr::Dict(devices)) => devices.iter().map(|(name, _)| parse(name)).collect(),
            Some(_) => {
                Err(Error::new(format!("`{}` must be an array or a dictionary", keys::DEVICES)))
            }
        };
        Ok(Devices { names: names? })
    }

    /// All the devices, in the module's order.
    pub fn names(&self) -> &[DeviceName<'a>] {
        &self.names
    }

    /// Whether any device is a TPU.
    pub fn has_tpu(&self) -> bool {
        self.names.iter().any(|name| name.kind == Some("TPU"))
    }

    /// Places `replicas` replicas of `cores` cores each.
    ///
    /// `topology` is an encoded [`Topology`], and `coordinates` has four numbers for each core of
    /// each replica. If both are empty, there is one replica, or one on every TPU.
    pub fn assign(
        &self,
        replicas: usize,
        cores: usize,
        topology: &[u8],
        coordinates: &[i64],
    ) -> Result<Assignment<'a>, Error> {
        let system = self.system()?;
        if topology.is_empty() {
            require!(coordinates.is_empty(), "a `device_assignment` needs a `topology`");
            return Assignment::in_order(&system, replicas, cores);
        }
        Assignment::at_coordinates(
            &system,
            replicas,
            cores,
            &Topology::decode(topology)?,
            coordinates,
        )
    }

    /// Places a `cluster` or `cluster_func` as its attributes say, with the replicas of the
    /// `replicate` around it, if any.
    pub fn assign_cluster(&self, ir: &Body, cluster: Op) -> atoll_ir_core::Result<Assignment<'a>> {
        let missing = |key, kind| ir.error(cluster, format!("needs the {kind} attribute `{key}`"));
        let replicas = ir.enclosing::<Replicate>(cluster).map_or(1, |replicate| replicate.n(ir));
        let cores = ir.int_attr(cluster, keys::NUM_CORES_PER_REPLICA);
        let cores = cores.and_then(|cores| usize::try_from(cores).ok()).filter(|&cores| cores > 0);
        let cores =
            cores.ok_or_else(|| missing(keys::NUM_CORES_PER_REPLICA, "positive integer"))?;
        let topology = ir.bytes_attr(cluster, keys::TOPOLOGY);
        let topology = topology.ok_or_else(|| missing(keys::TOPOLOGY, "string"))?;
        let coordinates = ir.array_attr(cluster, keys::DEVICE_ASSIGNMENT);
        let coordinates: Vec<i64> = coordinates
            .and_then(|items| items.iter().map(Attr::as_int).collect())
            .ok_or_else(|| missing(keys::DEVICE_ASSIGNMENT, "integer array"))?;
        self.assign(replicas, cores, topology, &coordinates)
            .map_err(|error| ir.error(cluster, format!("cannot be placed on TPUs: {error}")))
    }

    /// The device that runs the host's share of `cluster`.
    ///
    /// Inside a `replicate`, that is the alias of the first core's host. Where there are no TPUs,
    /// it is the first `CPU:0`, or the chief's.
    pub fn host_of(&self, ir: &Body, cluster: Op) -> atoll_ir_core::Result<String> {
        if ir.enclosing::<Replicate>(cluster).is_some() {
            return Ok(host_alias(0));
        }
        if self.has_tpu() {
            return Ok(self.assign_cluster(ir, cluster)?.host(0, 0).to_string());
        }
        let cpus =
            self.names.iter().filter(|name| (name.kind, name.index) == (Some("CPU"), Some(0)));
        let host = cpus.clone().rfind(|name| name.job == Some("chief")).or(cpus.clone().next());
        host.map(DeviceName::to_string).ok_or_else(|| {
            let error = ir.error(cluster, "has no host to run on");
            error.help(format!("list a `CPU:0` in the module's `{}`", keys::DEVICES))
        })
    }

    /// The host of each of the logical cores of `cluster`; inside a `replicate`, their aliases.
    pub fn hosts_of(&self, ir: &Body, cluster: Op) -> atoll_ir_core::Result<Vec<String>> {
        if ir.enclosing::<Replicate>(cluster).is_some() {
            let cores = ir.int_attr(cluster, keys::NUM_CORES_PER_REPLICA).unwrap_or(1);
            return match u16::try_from(cores) {
                Ok(cores) => Ok((0..usize::from(cores)).map(host_alias).collect()),
                Err(_) => Err(ir.error(cluster, format!("cannot have {cores} cores per replica"))),
            };
        }
        let assignment = self.assign_cluster(ir, cluster)?;
        Ok((0..assignment.cores()).map(|core| assignment.host(0, core).to_string()).collect())
    }

    fn system(&self) -> Result<System<'a>, Error> {
        let of_kind = |kind| self.names.iter().copied().filter(move |name| name.kind == Some(kind));
        let mut hosts: Vec<_> =
            of_kind("TPU_SYSTEM").filter(|name| name.index == Some(0)).collect();
        hosts.sort_by_key(|host| host.task);
        require!(!hosts.is_empty(), "the module's `{}` has no `TPU_SYSTEM:0`", keys::DEVICES);
        let first = hosts[0];
        for host in &hosts {
            require!(host.job == first.job, "{first} and {host} are in different jobs");
            require!(host.replica == first.replica, "{first} and {host} are in different replicas");
        }

        let mut by_task: HashMap<_, Vec<_>> = HashMap::default();
        for tpu in of_kind("TPU").filter(|tpu| (tpu.job, tpu.replica) == (first.job, first.replica))
        {
            by_task.entry(tpu.task).or_default().push(tpu);
        }
        for tpus in by_task.values_mut() {
            tpus.sort_unstable_by_key(|tpu| tpu.index);
        }
        let tasks: Vec<_> =
            hosts.iter().map(|host| by_task.get(&host.task).cloned().unwrap_or_default()).collect();
        for (host, tpus) in hosts.iter().zip(&tasks) {
            let (got, want) = (tpus.len(), tasks[0].len());
            require!(got == want, "{host} has {got} TPUs, but {first} has {want}");
        }
        Ok(System { compilation_device: first.host(), tasks })
    }
}
