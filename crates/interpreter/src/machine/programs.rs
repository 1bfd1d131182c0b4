//! Compiled programs. The cores of a replica pool their shares of the arguments, the program runs
//! once, and each core gets its share of the results.

use super::Machine;
use super::frame::{Core, Launch, Then};
use super::task::{Context, Task, Token};
use crate::array::Array;
use crate::embedded::Embedded;
use crate::history::Time;
use crate::key::Key;
use crate::place::{Place, Placement, Tpu};
use crate::plan::Scope;
use crate::rounding::{Likeness, compare};
use crate::tiles;
use crate::value::{ProgramKey, Value};
use atoll_dialect_tpu::ops::ExecuteAndUpdate;
use atoll_dialect_tpu::{Sharding, ShardingKind};
use atoll_ir_core::{Attr, Result, Type};
use atoll_kernels::{Error, Tensor};

/// Which cores have a tensor.
enum Holders {
    /// Each of these has all of it.
    Whole(Vec<usize>),
    /// There are so many tiles along each dimension. Each is on the same number of these in a row.
    Tiles(Vec<usize>, Vec<usize>),
}

impl Holders {
    fn of(sharding: Option<&Sharding>, cores: usize) -> atoll_kernels::Result<Holders> {
        let sizes = |numbers: &[i64]| Vec::from_iter(numbers.iter().map(|&number| number as usize));
        let holders = match sharding {
            _ if cores == 1 => Holders::Whole(vec![0]),
            Some(sharding) if sharding.is_replicated() => Holders::Whole((0..cores).collect()),
            Some(sharding) if sharding.kind() == ShardingKind::Tiled => Holders::Tiles(
                sizes(sharding.splits()),
                sizes(&sharding.tile_devices().unwrap_or_default()),
            ),
            _ => Holders::Whole(vec![sharding.and_then(Sharding::only_core).unwrap_or(0) as usize]),
        };
        let (Holders::Whole(list) | Holders::Tiles(_, list)) = &holders;
        if list.is_empty() || list.iter().any(|&core| core >= cores) {
            return Err(Error::new(format!("has a sharding that does not fit its {cores} cores")));
        }
        Ok(holders)
    }
}

impl<'m> Machine<'_, 'm> {
    pub(super) fn compile(&mut self, task: &Task<'m>) -> Result {
        let program = self.programs.index_of(task.ir(), task.op());
        let program = program.ok_or_else(|| task.error("is itself in a compiled program"))?;
        let keys = (0..task.node().outputs as usize)
            .map(|core| Value::Program(ProgramKey { program, core }));
        let values = [Tensor::string("").into()].into_iter().chain(keys);
        self.finish(
            task,
            values.map(|value| Token { value, time: task.time, origin: None }).collect(),
            task.time,
        )
    }

    pub(super) fn execute(&mut self, mut task: Task<'m>, mut args: Vec<Token>) -> Result {
        let Some(Token { value: Value::Program(ProgramKey { program: index, core }), .. }) =
            args.pop()
        else {
            return Err(task.error("needs a key that `_TPUCompileMlir` has made in this run"));
        };
        let program = &self.programs.all[index];
        let (cores, replica) =
            (program.metadata.cores.max(1), replica(program, core, task.context.place));
        if core >= cores || replica as usize >= program.metadata.replicas.max(1) {
            return Err(task.error(format_args!(
                "runs core {core} of replica {replica}, which its program lacks"
            )));
        }
        task.context.place.replica = Some(replica);
        if let Some(tpu) = task.context.place.tpu {
            let counts = [program.metadata.replicas.max(1), cores];
            let placement = Placement::new(counts, replica as usize, core, tpu);
            self.state.trace.placements.entry(placement).or_insert_with(|| task.site());
        }
        let updates = self.read_in_place(&task, ProgramKey { program: index, core }, &mut args)?;

        // The nth run of a program on one core goes with its nth run on the others.
        let run = Key::of("program").with(index as u64);
        let run = run.with(self.state.count(run.with(replica.into()).with(core as u64), 1));
        let key = run.with(replica.into());
        let waiting =
            self.launches.waiting.entry(key).or_insert_with(|| (0..cores).map(|_| None).collect());
        waiting[core] = Some(Core { task, args, updates });
        if waiting.iter().any(Option::is_none) {
            return Ok(());
        }
        let cores =
            self.launches.waiting.swap_remove(&key).into_iter().flatten().flatten().collect();
        self.launch(Launch { program, cores }, index, run)
    }

    /// Replaces the variables among `args` that the op reads itself with their values.
    fn read_in_place(
        &mut self,
        task: &Task<'m>,
        key: ProgramKey,
        args: &mut [Token],
    ) -> Result<Vec<(Value, usize)>> {
        let list = |key| task.ir().attr(task.op(), key).and_then(Attr::to_ints).unwrap_or_default();
        let mut updates = Vec::new();
        for (read, update) in
            list(ExecuteAndUpdate::READS).into_iter().zip(list(ExecuteAndUpdate::UPDATES))
        {
            let arg = args
                .get_mut(read as usize)
                .ok_or_else(|| task.error(format_args!("has no operand {read}")))?;
            let handle = arg.value.clone();
            let variable =
                &self.state.resources[handle.handle().map_err(|error| task.failure(error))?.0];
            if let Some((own, home)) =
                task.context.place.tpu.zip(variable.tpu).filter(|(own, home)| own != home)
            {
                return Err(task.error(format_args!(
                    "runs on {own}, but its variable `{}` is on {home}",
                    variable.name
                )));
            }
            self.mirror_argument(key, read as usize, &handle)
                .map_err(|error| task.failure(error))?;
            let held = atoll_dialect_tf::types::subtypes(
                task.ir().ty(task.ir().operand(task.op(), read as usize)),
            );
            *arg = self.read_variable(task, arg, held.first().copied())?;
            updates.extend(usize::try_from(update).ok().map(|update| (handle, update)));
        }
        Ok(updates)
    }

    /// Makes `handle`, a core's operand at `position`, start out equal to the other copies of its argument.
    fn mirror_argument(
        &mut self,
        key: ProgramKey,
        position: usize,
        handle: &Value,
    ) -> atoll_kernels::Result<()> {
        let metadata = &self.programs.all[key.program].metadata;
        let cores = metadata.cores.max(1);
        let is_own = |&index: &usize| {
            let holders = Holders::of(metadata.args[index].sharding.as_ref(), cores);
            matches!(holders, Ok(Holders::Whole(list) | Holders::Tiles(_, list)) if list.contains(&key.core))
        };
        let index = if cores == 1 {
            Some(position)
        } else {
            (0..metadata.args.len()).filter(is_own).nth(position)
        };
        let Some((index, arg)) = index.and_then(|index| Some((index, metadata.args.get(index)?)))
        else {
            return Ok(());
        };
        if arg.is_same_across_replicas || metadata.replicas <= 1 {
            let is_whole = arg.sharding.as_ref().is_some_and(Sharding::is_replicated);
            let share = Key::default()
                .with(key.program as u64)
                .with(index as u64)
                .with(if is_whole { 0 } else { key.core as u64 });
            let first = self.launches.first_copies.entry(share).or_insert_with(|| handle.clone());
            self.state.mirror(&[first.clone(), handle.clone()])?;
        }
        Ok(())
    }

    fn launch(&mut self, mut launch: Launch<'m>, index: usize, path: Key) -> Result {
        let (task, program) = (launch.cores[0].task.clone(), launch.program);
        let main = program
            .module
            .lookup("main")
            .ok_or_else(|| task.error("has a program with no `@main`"))?;
        let ir = &program.module[main];
        let mut shares = Vec::from_iter(
            launch.cores.iter_mut().map(|core| std::mem::take(&mut core.args).into_iter()),
        );
        let mut args = Vec::with_capacity(ir.func_inputs().len());
        for (index, &ty) in ir.func_inputs().iter().enumerate() {
            let sharding = program.metadata.args.get(index).and_then(|arg| arg.sharding.as_ref());
            let arg = Holders::of(sharding, shares.len())
                .and_then(|holders| self.pool(&task, &holders, &mut shares, ty));
            args.push(arg.map_err(|error| task.failure(error))?);
        }
        if shares.iter().any(|share| share.len() > 0) {
            return Err(task.error("has more operands than its program takes"));
        }
        let start = self.state.trace.history.join(launch.cores.iter().map(|core| core.task.time));
        let place =
            Place { replicas: program.metadata.replicas.max(1) as u32, ..task.context.place };
        let context = Context { place, path, program: Some(index), ..task.inner(0) };
        let plan = self.planner.function(Scope { module: &program.module, ir })?;
        self.enter(&task, plan, args, context, start, Then::Distribute(launch))
    }

    /// Takes the next argument, a `ty`, from the operands of the cores that hold it.
    fn pool(
        &mut self,
        task: &Task<'m>,
        holders: &Holders,
        shares: &mut [std::vec::IntoIter<Token>],
        ty: Type,
    ) -> atoll_kernels::Result<Token> {
        let (Holders::Whole(cores) | Holders::Tiles(_, cores)) = holders;
        let parts: Option<Vec<Token>> = cores.iter().map(|&core| shares[core].next()).collect();
        let mut parts =
            parts.ok_or_else(|| Error::new("has fewer operands than its program takes"))?;
        let counts = if let Holders::Tiles(counts, _) = holders { &counts[..] } else { &[] };
        let copies = (parts.len() / crate::array::element_count(counts).max(1)).max(1);
        for same in parts.chunks(copies) {
            for other in &same[1..] {
                if let (Value::Array(a), Value::Array(b)) = (&same[0].value, &other.value)
                    && compare(a, b, None)? > Likeness::WithinRounding
                {
                    self.state.trace.disagreement.get_or_insert_with(|| task.site());
                }
            }
        }
        if counts.is_empty() {
            return Ok(parts.swap_remove(0));
        }
        let tiles = parts.iter().step_by(copies).map(|part| part.value.array().cloned());
        let mut whole = tiles::join(tiles.collect::<atoll_kernels::Result<_>>()?, counts)?;
        for (axis, &size) in ty.shape().unwrap_or_default().iter().enumerate() {
            if whole.shape().get(axis).is_some_and(|&padded| (0..padded as i64).contains(&size)) {
                whole = tiles::resize(&whole, axis, size as usize)?;
            }
        }
        let (origin, value) = (
            self.state.trace.begin(&task.site(), parts.iter().map(|part| part.origin)),
            whole.into(),
        );
        self.state.log(origin, &value)?;
        Ok(Token { value, time: task.time, origin })
    }

    /// Ends the ops that have launched a program, which has given `results` at `end`.
    pub(super) fn distribute(
        &mut self,
        launch: Launch<'m>,
        results: Vec<Token>,
        end: Time,
    ) -> Result {
        let mut shares = vec![Vec::new(); launch.cores.len()];
        for (index, result) in results.into_iter().enumerate() {
            let sharding = launch.program.metadata.results.get(index).and_then(Option::as_ref);
            share_out(result, sharding, &mut shares)
                .map_err(|error| launch.cores[0].task.failure(error))?;
        }
        for (Core { task, updates, .. }, share) in launch.cores.into_iter().zip(shares).rev() {
            let (time, mut is_kept) =
                (self.state.trace.history.after(end), vec![true; share.len()]);
            for (handle, index) in updates {
                let new = share.get(index).ok_or_else(|| {
                    task.error(format_args!("has a program with no result {index}"))
                })?;
                let event = task
                    .event(time, self.state.trace.begin(&task.site(), [new.origin].into_iter()));
                let written =
                    self.state.write(&handle, new.value.clone(), task.context.place, &event);
                written.map_err(|error| task.failure(error))?;
                is_kept[index] = false;
            }
            let kept = share.into_iter().zip(is_kept).filter(|(_, is_kept)| *is_kept);
            self.finish(&task, kept.map(|(token, _)| Token { time, ..token }).collect(), time)?;
        }
        Ok(())
    }
}

fn share_out(
    result: Token,
    sharding: Option<&Sharding>,
    shares: &mut [Vec<Token>],
) -> atoll_kernels::Result<()> {
    match Holders::of(sharding, shares.len())? {
        Holders::Whole(cores) => {
            for core in cores {
                shares[core].push(result.clone());
            }
        }
        Holders::Tiles(counts, cores) => {
            let tiles: Vec<Array> = tiles::cut(result.value.array()?, &counts)?;
            for (place, &core) in cores.iter().enumerate() {
                let value = tiles[place * tiles.len() / cores.len()].clone().into();
                shares[core].push(Token { value, ..result.clone() });
            }
        }
    }
    Ok(())
}

/// The replica that an op at `place` runs `core` of. Only the device tells, once its marks are gone.
fn replica(program: &Embedded, core: usize, place: Place) -> u32 {
    if program.metadata.replicas <= 1 {
        return 0;
    }
    let by_device = |Tpu { ordinal, .. }| {
        let ids = program.metadata.device_ids.as_ref().and_then(|ids| ids.get(core));
        let listed = ids.and_then(|ids| ids.iter().position(|&id| id == i64::from(ordinal)));
        listed.map_or(ordinal / program.metadata.cores.max(1) as u32, |replica| replica as u32)
    };
    place.replica.or(place.tpu.map(by_device)).unwrap_or(0)
}
