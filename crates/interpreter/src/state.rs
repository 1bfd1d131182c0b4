//! The resources of one run, and every access to them.

use crate::array::Array;
use crate::key::Key;
use crate::place::{Place, Site, Tpu};
use crate::rounding::Digest;
use crate::tiles;
use crate::trace::{Detail, Event, Origin, Trace};
use crate::value::{Contents, ResourceId, Value};
use crate::world::{Role, World};
use atoll_ir_core::Type;
use atoll_ir_core::collections::{HashMap, IndexMap};
use atoll_kernels::{Error, Result, Tensor};
use std::mem;
use std::rc::Rc;

pub(crate) struct State {
    pub(crate) world: World,
    pub(crate) trace: Trace,
    pub(crate) resources: Vec<Resource>,
    /// The resources that outlive the run.
    pub(crate) named: IndexMap<Rc<str>, ResourceId>,
    /// How often each thing has happened, for those that differ from one time to the next.
    pub(crate) counters: HashMap<Key, u64>,
    /// The array of gradients for a tensor array and a source.
    pub(crate) gradients: HashMap<(ResourceId, String), ResourceId>,
}

#[derive(Default)]
pub(crate) struct Resource {
    pub(crate) name: Rc<str>,
    /// The type of what a variable holds.
    pub(crate) ty: Option<Type>,
    pub(crate) tpu: Option<Tpu>,
    /// Whether its handle stands for a copy on each replica. This is then the first.
    pub(crate) is_packed: bool,
    pub(crate) content: Content,
    pub(crate) last_write: Option<Event>,
    pub(crate) accesses: Vec<Access>,
    /// The other copies of a packed variable, by replica.
    copies: IndexMap<u32, ResourceId>,
    /// For such a copy, the first.
    pub(crate) first_copy: Option<ResourceId>,
    /// Whether it is the copy that a core other than the first has of a partitioned variable.
    pub(crate) is_spare: bool,
    /// What was last written to all copies at once.
    pub(crate) shared_value: Option<Value>,
    /// What the other replicas see of it, once a cluster that shares it has written it.
    views: Option<Box<Views>>,
}

/// On a TPU, each replica starts from the value that a shared variable has before the cluster, and
/// sees its own writes. Only those of the first replica reach the variable.
struct Views {
    cluster: Key,
    start: Version,
    written: HashMap<u32, Version>,
}

/// What a variable holds, and the write that put it there.
type Version = (Content, Option<Event>);

#[derive(Clone, Default)]
pub(crate) enum Content {
    /// What it was before the run, which is made up when something needs it.
    #[default]
    Initial,
    Variable(Value),
    /// How many elements an iterator has given, and the dataset that they are from.
    Iterator(usize, Option<Key>),
    /// A stack or a tensor array.
    Items(Vec<Option<Array>>, Items),
    /// The key and the value of each entry of a lookup table, by the bytes of the key.
    Table(IndexMap<Vec<u8>, [Tensor; 2]>),
}

#[derive(Clone, Copy, Default)]
pub(crate) struct Items {
    pub(crate) can_grow: bool,
    /// Whether a second write to an item adds to it, as gradients do.
    pub(crate) accumulates: bool,
}

#[derive(Clone)]
pub(crate) struct Access {
    pub(crate) event: Event,
    pub(crate) is_write: bool,
    /// The run of a cluster whose replicas each have a view of their own, and so cannot conflict.
    pub(crate) cluster: Option<Key>,
}

impl Resource {
    fn replace(&mut self, (content, write): Version) -> Version {
        (mem::replace(&mut self.content, content), mem::replace(&mut self.last_write, write))
    }

    fn mark_last_access(&mut self, cluster: Key) {
        if let Some(access) = self.accesses.last_mut() {
            access.cluster = Some(cluster);
        }
    }
}

impl State {
    pub(crate) fn new(world: World, detail: Detail) -> State {
        let (resources, named, counters, gradients) = Default::default();
        State { world, trace: Trace::new(detail), resources, named, counters, gradients }
    }

    /// The resource that every run knows as `name`. It holds a `ty`, if that is known.
    pub(crate) fn shared(&mut self, name: &str, ty: Option<Type>) -> ResourceId {
        if let Some(&id) = self.named.get(name) {
            self.resources[id.0].ty = self.resources[id.0].ty.or(ty);
            return id;
        }
        let id = self.local(name, ty);
        self.resources[id.0].is_packed = self.world.packed.contains(name);
        self.named.insert(self.resources[id.0].name.clone(), id);
        id
    }

    /// A new resource. `name` is for reports, and for making up a value.
    pub(crate) fn local(&mut self, name: &str, ty: Option<Type>) -> ResourceId {
        self.resources.push(Resource { name: name.into(), ty, ..Resource::default() });
        ResourceId(self.resources.len() - 1)
    }

    /// How often `key` has been counted before.
    pub(crate) fn count(&mut self, key: Key, step: u64) -> u64 {
        let counter = self.counters.entry(key).or_default();
        mem::replace(counter, counter.wrapping_add(step))
    }

    /// The names under which the run has taken, or could have taken, an input.
    pub(crate) fn input_names(&self) -> impl Iterator<Item = String> {
        self.world.asked().chain(self.named.keys().map(|name| &**name)).map(str::to_owned)
    }

    /// Whether this run, which has failed, might succeed on other sizes and integers.
    pub(crate) fn is_worth_another_guess(&self, max_steps: u64) -> bool {
        self.world.has_guessed && self.trace.ops <= max_steps
    }

    pub(crate) fn contents(&self, values: &[Value]) -> Contents {
        Contents::of(values, |id| Key::of(&*self.resources[id.0].name))
    }

    /// Notes that `event` reads or changes a resource.
    pub(crate) fn touch(&mut self, id: ResourceId, event: &Event, is_write: bool) {
        let resource = &mut self.resources[id.0];
        if let (Some(step), Some(Event { origin: Some(source), .. })) =
            (event.origin, &resource.last_write)
            && step != *source
        {
            self.trace.steps[step as usize].sources.push(*source);
        }
        if is_write {
            resource.last_write = Some(event.clone());
        }
        self.note_access(id, event, is_write);
    }

    /// Notes an access for the search for races alone.
    pub(crate) fn note_access(&mut self, id: ResourceId, event: &Event, is_write: bool) {
        if self.trace.detail >= Detail::Order {
            self.resources[id.0].accesses.push(Access {
                event: event.clone(),
                is_write,
                cluster: None,
            });
        }
    }

    /// The value of the variable `handle`. `hint` is its type, if the handle did not say.
    pub(crate) fn read(
        &mut self,
        handle: &Value,
        hint: Option<Type>,
        place: Place,
        event: &Event,
    ) -> Result<Value> {
        if let Some((id, cluster)) = self.broadcast(handle, place) {
            return self.read_view(id, cluster, hint, place, event);
        }
        let Value::Partitioned(variable) = handle else {
            return self.read_one(handle.handle()?, hint, place, event);
        };
        if variable.tiles.is_empty() {
            self.compare_copies(&variable.parts, &event.site);
            return self.read_one(variable.parts[0], hint, place, event);
        }
        let mut parts = Vec::with_capacity(variable.parts.len());
        for &part in &variable.parts {
            parts.push(self.read_one(part, None, place, event)?.array()?.clone());
        }
        tiles::join(parts, &variable.tiles).map(Value::Array)
    }

    pub(crate) fn write(
        &mut self,
        handle: &Value,
        value: Value,
        place: Place,
        event: &Event,
    ) -> Result<()> {
        self.log(event.origin, &value)?;
        if let Some((id, cluster)) = self.broadcast(handle, place) {
            self.write_view(id, cluster, value, place, event);
            return Ok(());
        }
        match handle {
            Value::Partitioned(variable) if variable.tiles.is_empty() => {
                self.compare_copies(&variable.parts, &event.site);
                for spare in variable.parts.iter().filter(|&&part| part != variable.parts[0]) {
                    self.resources[spare.0].is_spare = true;
                }
                for &part in &variable.parts {
                    self.write_one(part, value.clone(), place, event);
                }
            }
            Value::Partitioned(variable) => {
                let tiles = tiles::cut(value.array()?, &variable.tiles)?;
                for (&part, tile) in variable.parts.iter().zip(tiles) {
                    self.write_one(part, tile.into(), place, event);
                }
            }
            _ => self.write_one(handle.handle()?, value, place, event),
        }
        Ok(())
    }

    /// Keeps a digest of `value`, which the step `origin` made.
    pub(crate) fn log(&mut self, origin: Origin, value: &Value) -> Result<()> {
        if let Some(step) = origin {
            let digest = Digest::of(Key::default(), &self.contents(std::slice::from_ref(value)))?;
            self.trace.steps[step as usize].digests.push(digest);
        }
        Ok(())
    }

    /// Makes the variables among `handles` start out equal, as copies of one are.
    pub(crate) fn mirror(&mut self, handles: &[Value]) -> Result<()> {
        let parts = |handle: &Value| match handle {
            Value::Handle(id) => vec![*id],
            Value::Partitioned(variable) => variable.parts.clone(),
            _ => Vec::new(),
        };
        let Some((first, others)) = handles.split_first() else { return Ok(()) };
        let firsts = parts(first);
        for (first, other) in others.iter().flat_map(|other| firsts.iter().zip(parts(other))) {
            let (first, other) = (&self.resources[first.0], &self.resources[other.0]);
            // The host may have read a later copy already.
            self.world.mirror(&other.name, &first.name);
            if first.ty.is_some() || self.world.has(&first.name) {
                self.world.array(&first.name, first.ty, Role::Variable)?;
                self.world.mirror(&first.name, &other.name);
            }
        }
        Ok(())
    }

    /// Learns that `handle` is packed from an op that says so, where its argument does not.
    pub(crate) fn pack(&mut self, handle: &Value) {
        let Value::Handle(id) = handle else { return };
        let variable = &mut self.resources[id.0];
        if !mem::replace(&mut variable.is_packed, true) {
            self.world.packed.insert(variable.name.to_string());
            if let Content::Variable(value) = &variable.content {
                variable.shared_value = Some(value.clone());
            }
        }
    }

    /// What the variable `id` held before the run.
    pub(crate) fn initial(&mut self, id: ResourceId, hint: Option<Type>) -> Result<Array> {
        let resource = &self.resources[self.resources[id.0].first_copy.unwrap_or(id).0];
        let ty = match (resource.ty, hint) {
            (Some(own), Some(hint)) => Some(atoll_dialect_tf::shape::refine(own, hint)),
            (own, hint) => own.or(hint),
        };
        self.world.array(&resource.name, ty, Role::Variable)
    }

    /// The copy of `id` that an op at `place` means.
    pub(crate) fn copy_at(&mut self, id: ResourceId, place: Place) -> ResourceId {
        let replica = place.replica.or(place.tpu.map(|tpu| tpu.ordinal)).unwrap_or(0);
        let first = &self.resources[id.0];
        if !first.is_packed || replica == 0 {
            return id;
        }
        if let Some(&copy) = first.copies.get(&replica) {
            return copy;
        }
        let content = first.shared_value.clone().map_or(Content::Initial, Content::Variable);
        let copy = self.shared(&format!("{}/replica_{replica}", first.name), first.ty);
        self.resources[id.0].copies.insert(replica, copy);
        let resource = &mut self.resources[copy.0];
        (resource.content, resource.first_copy) = (content, Some(id));
        copy
    }

    /// Makes the copies of packed variables that only a write to all of them has changed.
    pub(crate) fn make_written_copies(&mut self) {
        let replicas = self.trace.placements.keys().map(|it| it.counts[0]).max().unwrap_or(1);
        for index in 0..self.resources.len() {
            if self.resources[index].shared_value.is_some() {
                for replica in 1..replicas {
                    let place = Place { replica: Some(replica), ..Place::default() };
                    self.copy_at(ResourceId(index), place);
                }
            }
        }
    }

    /// The variable and the run of its cluster, if the replica at `place` has a view of it.
    fn broadcast(&self, handle: &Value, place: Place) -> Option<(ResourceId, Key)> {
        match *handle {
            Value::Broadcast(id) if !self.resources[id.0].is_packed => Some((id, place.cluster?)),
            _ => None,
        }
    }

    fn read_view(
        &mut self,
        id: ResourceId,
        cluster: Key,
        hint: Option<Type>,
        place: Place,
        event: &Event,
    ) -> Result<Value> {
        let variable = &mut self.resources[id.0];
        let own = match (&variable.views, place.replica) {
            (Some(views), Some(replica @ 1..)) if views.cluster == cluster => {
                Some(views.written.get(&replica).unwrap_or(&views.start).clone())
            }
            _ => None,
        };
        let actual = own.map(|version| variable.replace(version));
        let value = self.read_one(id, hint, place, event);
        let variable = &mut self.resources[id.0];
        if let Some(version) = actual {
            variable.replace(version);
        }
        variable.mark_last_access(cluster);
        value
    }

    fn write_view(
        &mut self,
        id: ResourceId,
        cluster: Key,
        value: Value,
        place: Place,
        event: &Event,
    ) {
        let variable = &mut self.resources[id.0];
        let known = variable.views.take().filter(|views| views.cluster == cluster);
        let mut views = known.unwrap_or_else(|| {
            let start = (variable.content.clone(), variable.last_write.clone());
            Box::new(Views { cluster, start, written: HashMap::new() })
        });
        if let Some(replica @ 1..) = place.replica {
            views.written.insert(replica, (Content::Variable(value), Some(event.clone())));
        } else {
            self.write_one(id, value, place, event);
            self.resources[id.0].mark_last_access(cluster);
        }
        self.resources[id.0].views = Some(views);
    }

    fn read_one(
        &mut self,
        id: ResourceId,
        hint: Option<Type>,
        place: Place,
        event: &Event,
    ) -> Result<Value> {
        let id = self.copy_at(id, place);
        self.touch(id, event, false);
        match &self.resources[id.0].content {
            Content::Variable(value) => Ok(value.clone()),
            Content::Initial => self.initial(id, hint).map(Value::Array),
            _ => Err(Error::new(format!(
                "reads `{}`, which is no variable",
                self.resources[id.0].name
            ))),
        }
    }

    fn write_one(&mut self, id: ResourceId, value: Value, place: Place, event: &Event) {
        let mut copies = vec![self.copy_at(id, place)];
        let first = &mut self.resources[id.0];
        first.views = None;
        if first.is_packed && place.replica.is_none() && place.tpu.is_none() {
            first.shared_value = Some(value.clone());
            copies.extend(first.copies.values());
        }
        for copy in copies {
            // Lifting makes a branch that leaves a variable alone write its old value back. That
            // conflicts with other writes as a read does, and with nothing else.
            let is_change = self.trace.detail >= Detail::Order && !self.holds(copy, &value);
            self.note_access(copy, event, is_change);
            let variable = &mut self.resources[copy.0];
            variable.last_write = Some(event.clone());
            variable.content = Content::Variable(value.clone());
        }
    }

    /// Notes it if the cores' `copies` of one variable are not the same when `site` takes it.
    pub(crate) fn compare_copies(&mut self, copies: &[ResourceId], site: &Site) {
        if self.trace.detail < Detail::Order {
            return;
        }
        let value = |id: &ResourceId| self.current(*id).map(Array::numbers);
        if copies.windows(2).any(|pair| value(&pair[0]) != value(&pair[1])) {
            self.trace.disagreement.get_or_insert_with(|| site.clone());
            self.trace
                .unequal_copies
                .extend(copies.iter().map(|id| self.resources[id.0].name.clone()));
        }
    }

    /// What the variable `id` holds, if that is known.
    fn current(&self, id: ResourceId) -> Option<&Array> {
        let variable = &self.resources[id.0];
        match &variable.content {
            Content::Variable(value) => value.array().ok(),
            _ => self.world.known(&self.resources[variable.first_copy.unwrap_or(id).0].name),
        }
    }

    /// Whether the variable `id` is known to hold `value`, bit for bit.
    fn holds(&self, id: ResourceId, value: &Value) -> bool {
        let (old, new) = (self.current(id), value.array().ok());
        old.zip(new)
            .is_some_and(|(old, new)| old.shape() == new.shape() && old.numbers() == new.numbers())
    }
}
