//! The objects that TensorFlow 2 saves: modules, layers, variables, functions, tables and assets.

use crate::value;
use atoll_ir_core::prelude::*;
use atoll_proto::saved_object::Kind;
use atoll_proto::{Message, MetaGraphDef, SavedObject, SavedVariable};

/// The most bytes in all the paths to a model's objects. Shared objects can have exponentially many.
const MAX_PATH_BYTES: usize = 1 << 28;

/// The objects of a model. Each is known by its index, and the model itself is the first.
pub(crate) struct Objects {
    nodes: Vec<SavedObject>,
    /// For each object that the first leads to, nearest first: its parent on the shortest path, and
    /// its place among that one's children.
    parents: IndexMap<usize, (usize, usize)>,
    /// For each slot of an optimizer: the optimizer, and the slot's place in its list.
    slots: HashMap<usize, (usize, usize)>,
}

impl Objects {
    /// The objects of `meta`, of which a model of TensorFlow 1 has none.
    pub(crate) fn of(meta: &MetaGraphDef) -> Result<Objects> {
        let graph = &meta.object_graph_def;
        let damaged = || Diagnostic::error(Loc::Unknown, "the model's graph of objects is damaged");
        let nodes = graph.nodes.iter().map(|node| SavedObject::decode(node.0.clone()).ok());
        let nodes: Vec<SavedObject> = nodes.collect::<Option<_>>().ok_or_else(damaged)?;

        let children = nodes.iter().flat_map(|node| &node.children).map(|child| child.node_id);
        let slots = nodes.iter().flat_map(|node| &node.slot_variables);
        let slots = slots.flat_map(|it| [it.original_variable_node_id, it.slot_variable_node_id]);
        let bound = graph.concrete_functions.values().flat_map(|it| &it.bound_inputs).copied();
        if children.chain(slots).chain(bound).any(|id| id < 0 || id as usize >= nodes.len()) {
            return Err(damaged());
        }

        let (mut parents, mut slots) = (IndexMap::default(), HashMap::new());
        let (mut next, mut done) = (nodes.first().map(|_| 0), 0);
        while let Some(parent) = next {
            for (place, child) in nodes[parent].children.iter().enumerate() {
                if child.node_id != 0 {
                    parents.entry(child.node_id as usize).or_insert((parent, place));
                }
            }
            for (place, slot) in nodes[parent].slot_variables.iter().enumerate() {
                slots.insert(slot.slot_variable_node_id as usize, (parent, place));
            }
            next = parents.get_index(done).map(|(&id, _)| id);
            done += 1;
        }
        Ok(Objects { nodes, parents, slots })
    }

    pub(crate) fn len(&self) -> usize {
        self.nodes.len()
    }

    pub(crate) fn kind(&self, id: usize) -> Option<&Kind> {
        self.nodes[id].kind.as_ref()
    }

    /// Each object that the model leads to, with its parent and its name there. Parents come first.
    pub(crate) fn descendants(&self) -> impl Iterator<Item = (usize, usize, &str)> {
        self.parents.iter().map(|(&id, &(parent, place))| (id, parent, self.name(parent, place)))
    }

    /// The child of an object that has this name.
    pub(crate) fn child(&self, id: usize, name: &str) -> Option<usize> {
        let found = self.nodes[id].children.iter().find(|child| child.local_name == name);
        found.map(|child| child.node_id as usize)
    }

    /// The names on the shortest path to an object.
    pub(crate) fn path(&self, mut id: usize) -> Vec<&str> {
        let mut names = Vec::new();
        while let Some(&(parent, place)) = self.parents.get(&id) {
            names.push(self.name(parent, place));
            id = parent;
        }
        names.reverse();
        names
    }

    /// The key under which the checkpoint holds a variable.
    pub(crate) fn checkpoint_key(&self, id: usize) -> String {
        let escape = |name: &str| name.replace('.', "..").replace('/', ".S");
        let path = |id: usize| Vec::from_iter(self.path(id).into_iter().map(escape)).join("/");
        let owner = match self.slots.get(&id) {
            Some(&(optimizer, place)) if !self.parents.contains_key(&id) => {
                let slot = &self.nodes[optimizer].slot_variables[place];
                let variable = path(slot.original_variable_node_id as usize);
                format!(
                    "{variable}/.OPTIMIZER_SLOT/{}/{}",
                    path(optimizer),
                    escape(&slot.slot_name)
                )
            }
            _ => path(id),
        };
        owner + "/.ATTRIBUTES/VARIABLE_VALUE"
    }

    /// For each variable, constant and function, every path to it that enters no object twice, with
    /// dots between the names. So one may lead back to the model once. The one that a user is most likely to know comes first.
    pub(crate) fn all_paths(&self) -> Result<Vec<Vec<String>>> {
        let mut paths = vec![Vec::new(); self.len()];
        let mut is_open = vec![false; self.len()];
        let (mut path, mut total) = (String::new(), 0);
        // An object, how many of its children are done, and the length of its path.
        let mut stack = Vec::from_iter(self.nodes.first().map(|_| (0, 0, 0)));
        while let Some((id, done, length)) = stack.pop() {
            let Some(next) = self.nodes[id].children.get(done) else {
                is_open[id] = false;
                continue;
            };
            path.truncate(length);
            path.extend([if stack.is_empty() { "" } else { "." }, &next.local_name]);
            stack.push((id, done + 1, length));
            total += path.len() + 1;
            if total > MAX_PATH_BYTES {
                let problem = "the model's objects are shared in too many ways to list their names";
                return Err(Diagnostic::error(Loc::Unknown, problem).help("import its signatures"));
            }
            let child = next.node_id as usize;
            if std::mem::replace(&mut is_open[child], true) {
                continue;
            }
            if let Some(Kind::Variable(_) | Kind::Constant(_) | Kind::Function(_)) =
                self.kind(child)
            {
                paths[child].push(path.clone());
            }
            stack.push((child, 0, path.len()));
        }
        let is_numbered = |path: &str| path.ends_with(|last: char| last.is_ascii_digit());
        for own in &mut paths {
            own.sort_by(|a, b| (is_numbered(a), a.len(), a).cmp(&(is_numbered(b), b.len(), b)));
        }
        Ok(paths)
    }

    fn name(&self, parent: usize, place: usize) -> &str {
        &self.nodes[parent].children[place].local_name
    }
}

/// The type of what a variable holds.
pub(crate) fn variable_type(variable: &SavedVariable) -> Result<Type> {
    let element = value::element_type(variable.dtype.to_i32()).map_err(|problem| {
        Diagnostic::error(Loc::Unknown, format!("in the variable `{}`, {problem}", variable.name))
    })?;
    Ok(Type::shaped(value::read_shape(&variable.shape).as_deref(), element))
}
