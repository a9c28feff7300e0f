//! A node, way or relation, in the form that the readers of all formats produce.

use super::kind::MainTag;
use crate::Fault;
use crate::survey::tags::Tags;

/// Fifty times the nodes that OpenStreetMap allows a way, and three times the members of a relation.
const MAX_PARTS: usize = 100_000;

#[derive(Clone, Copy, PartialEq, Eq, PartialOrd, Ord, Hash)]
pub(super) enum Type {
    Node,
    Way,
    Relation,
}

impl Type {
    pub fn named(name: &str) -> Option<Self> {
        let types = [Self::Node, Self::Way, Self::Relation];
        types.into_iter().find(|known| known.name().eq_ignore_ascii_case(name.trim()))
    }

    pub fn name(self) -> &'static str {
        match self {
            Self::Node => "node",
            Self::Way => "way",
            Self::Relation => "relation",
        }
    }
}

/// A file may give a way's nodes by id, by position, or both. Overpass gives neither for a node outside the
/// requested box.
#[derive(Clone, Copy)]
pub(super) struct WayNode {
    pub id: Option<i64>,
    pub place: Option<[f64; 2]>,
}

#[derive(Clone, Copy, PartialEq, Eq, PartialOrd, Ord)]
pub(super) enum Role {
    From,
    Via,
    To,
    Inner,
    Outer,
    /// A stop or a platform of a route.
    Stop,
}

#[derive(Clone, Copy, PartialEq, Eq, PartialOrd, Ord)]
pub(super) struct Member {
    pub id: i64,
    pub is_way: bool,
    pub role: Role,
}

pub(super) struct Element {
    pub of_type: Type,
    pub id: i64,
    /// Zero if the file gives none.
    pub version: u32,
    pub is_deleted: bool,
    /// Longitude and latitude of a node, or of the centre that Overpass gives for the others.
    pub place: Option<[f64; 2]>,
    pub tags: Tags,
    pub main_tag: MainTag,
    pub nodes: Vec<WayNode>,
    /// Each with its own nodes, if the file gives them inside the relation.
    pub members: Vec<(Member, Vec<WayNode>)>,
    member_nodes: usize,
}

impl Element {
    pub fn new(of_type: Type, id: i64) -> Self {
        Self {
            of_type,
            id,
            version: 0,
            is_deleted: false,
            place: None,
            tags: Tags::default(),
            main_tag: MainTag::default(),
            nodes: Vec::new(),
            members: Vec::new(),
            member_nodes: 0,
        }
    }

    pub fn add_tag(&mut self, key: &str, value: &str) {
        self.tags.add(key, value);
        self.main_tag.add(key, value);
    }

    pub fn add_node(&mut self, node: WayNode) -> Result<(), Fault> {
        if self.nodes.len() == MAX_PARTS {
            return Err(Fault::PastLimit("a way has at most 100,000 nodes"));
        }
        self.nodes.push(node);
        Ok(())
    }

    /// Members that are relations are dropped: restrictions and areas do not use them.
    pub fn add_member(&mut self, of_type: Type, id: i64, role: &str) -> Result<(), Fault> {
        if self.members.len() == MAX_PARTS {
            return Err(Fault::PastLimit("a relation has at most 100,000 members"));
        }
        let role = match role.trim() {
            "from" => Role::From,
            "via" => Role::Via,
            "to" => Role::To,
            "inner" => Role::Inner,
            role if role.contains("stop") || role.contains("platform") => Role::Stop,
            _ => Role::Outer,
        };
        if of_type != Type::Relation {
            self.members.push((Member { id, is_way: of_type == Type::Way, role }, Vec::new()));
        }
        Ok(())
    }

    /// Adds a node to the latest member.
    pub fn add_member_node(&mut self, node: WayNode) -> Result<(), Fault> {
        self.member_nodes += 1;
        if self.member_nodes > 100 * MAX_PARTS {
            return Err(Fault::PastLimit("a relation's members have at most 10 million nodes"));
        }
        if let Some((_, nodes)) = self.members.last_mut() {
            nodes.push(node);
        }
        Ok(())
    }
}
