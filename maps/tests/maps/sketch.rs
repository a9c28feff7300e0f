//! Small OpenStreetMap files, drawn in metres.

use std::io::Write;

use throng_maps::{Map, MapError, Options, open_with};

pub fn open_bytes(bytes: &[u8]) -> Result<Map, MapError> {
    open_bytes_with(bytes, &Options::default())
}

pub fn open_bytes_with(bytes: &[u8], options: &Options) -> Result<Map, MapError> {
    let mut file = tempfile::NamedTempFile::new().unwrap();
    file.write_all(bytes).unwrap();
    open_with(file.path(), options, &mut |_| {})
}

type Tags = Vec<(String, String)>;
/// A role, `node` or `way`, and an id: the number of that node or way in the order of drawing.
type Member = (&'static str, &'static str, i64);

/// Ways share a node wherever they share a point. Tags are written `key=value,key=value`.
#[derive(Clone)]
pub struct Sketch {
    pub origin: [f64; 2],
    nodes: Vec<([f64; 2], Tags)>,
    ways: Vec<(Vec<usize>, Tags)>,
    relations: Vec<(Vec<Member>, Tags)>,
}

fn parse(tags: &str) -> Tags {
    let pairs = tags.split(',').filter_map(|pair| pair.split_once('='));
    pairs.map(|(key, value)| (key.into(), value.into())).collect()
}

impl Sketch {
    /// In Germany.
    pub fn new() -> Self {
        Self { origin: [10.0, 50.0], nodes: Vec::new(), ways: Vec::new(), relations: Vec::new() }
    }

    /// One road, 200 m from west to east.
    pub fn road(tags: &str) -> Self {
        Self::new().way(tags, &[[-100, 0], [100, 0]])
    }

    fn node_at<T: Into<f64>>(&mut self, point: [T; 2]) -> usize {
        let point = point.map(Into::into);
        self.nodes.iter().position(|node| node.0 == point).unwrap_or_else(|| {
            self.nodes.push((point, Vec::new()));
            self.nodes.len() - 1
        })
    }

    pub fn node(mut self, tags: &str, point: [i32; 2]) -> Self {
        let node = self.node_at(point);
        self.nodes[node].1 = parse(tags);
        self
    }

    pub fn way<T: Into<f64> + Copy>(mut self, tags: &str, points: &[[T; 2]]) -> Self {
        let nodes = points.iter().map(|&point| self.node_at(point)).collect();
        self.ways.push((nodes, parse(tags)));
        self
    }

    pub fn relation(mut self, tags: &str, members: &[Member]) -> Self {
        self.relations.push((members.to_vec(), parse(tags)));
        self
    }

    /// Longitude and latitude in ten-millionths of a degree.
    fn place(&self, [x, y]: [f64; 2]) -> [i64; 2] {
        let east = self.origin[0] + x / (111_540.0 * libm::cos(self.origin[1].to_radians()));
        let east = if east > 180.0 { east - 360.0 } else { east };
        [east, self.origin[1] + y / 111_229.0].map(|degrees| (degrees * 1.0e7).round() as i64)
    }

    pub fn elements(&self) -> Vec<String> {
        let tags = |tags: &Tags| -> String {
            tags.iter().map(|(key, value)| format!(r#"<tag k="{key}" v="{value}"/>"#)).collect()
        };
        let nodes = self.nodes.iter().enumerate().map(|(id, node)| {
            let [lon, lat] = self.place(node.0).map(|units| units as f64 / 1.0e7);
            format!(r#"<node id="{id}" lat="{lat}" lon="{lon}">{}</node>"#, tags(&node.1))
        });
        let ways = self.ways.iter().enumerate().map(|(id, way)| {
            let nodes: String = way.0.iter().map(|id| format!(r#"<nd ref="{id}"/>"#)).collect();
            format!(r#"<way id="{id}">{nodes}{}</way>"#, tags(&way.1))
        });
        let relations = self.relations.iter().enumerate().map(|(id, relation)| {
            let member = |(role, kind, id): &Member| {
                format!(r#"<member type="{kind}" ref="{id}" role="{role}"/>"#)
            };
            let members: String = relation.0.iter().map(member).collect();
            format!(r#"<relation id="{id}">{members}{}</relation>"#, tags(&relation.1))
        });
        nodes.chain(ways).chain(relations).collect()
    }

    pub fn xml(&self) -> String {
        format!("<osm>\n{}\n</osm>", self.elements().join("\n"))
    }

    /// Imports it, and checks that it bakes.
    pub fn import(&self) -> Map {
        let map = open_bytes(self.xml().as_bytes()).unwrap();
        map.bake().unwrap();
        map
    }

    /// The blocks of a PBF file, not compressed: the header, the nodes and the rest.
    pub fn pbf_blocks(&self) -> [Vec<u8>; 3] {
        let mut texts = field(1, b"");
        let mut count = 0;
        let mut text = |text: &str| {
            texts.extend(field(1, text.as_bytes()));
            count += 1;
            count
        };
        let mut node_tags = Vec::new();
        for (_, tags) in &self.nodes {
            node_tags.extend(tags.iter().flat_map(|(key, value)| [text(key), text(value)]));
            node_tags.push(0);
        }
        let axis = |axis: usize| deltas(self.nodes.iter().map(|node| self.place(node.0)[axis]));
        let ids = deltas(0..self.nodes.len() as i64);
        let dense = [(1, ids), (8, axis(1)), (9, axis(0)), (10, varints(node_tags))];
        let nodes = field(2, &dense.map(|(number, bytes)| field(number, &bytes)).concat());
        let mut ways = Vec::new();
        for (id, (nodes, tags)) in (0..).zip(&self.ways) {
            let keys = field(2, &varints(tags.iter().map(|tag| text(&tag.0))));
            let values = field(3, &varints(tags.iter().map(|tag| text(&tag.1))));
            let nodes = field(8, &deltas(nodes.iter().map(|&node| node as i64)));
            ways.extend(field(3, &[varints([8, id]), keys, values, nodes].concat()));
        }
        for (id, (members, tags)) in (0..).zip(&self.relations) {
            let keys = field(2, &varints(tags.iter().map(|tag| text(&tag.0))));
            let values = field(3, &varints(tags.iter().map(|tag| text(&tag.1))));
            let roles = field(8, &varints(members.iter().map(|member| text(member.0))));
            let ids = field(9, &deltas(members.iter().map(|member| member.2)));
            let kinds =
                field(10, &varints(members.iter().map(|member| u64::from(member.1 == "way"))));
            ways.extend(field(4, &[varints([8, id]), keys, values, roles, ids, kinds].concat()));
        }
        let data = |group| pbf_block("OSMData", &[field(1, &texts), field(2, group)].concat());
        [pbf_block("OSMHeader", &field(4, b"DenseNodes")), data(&nodes), data(&ways)]
    }
}

pub fn pbf_block(kind: &str, message: &[u8]) -> Vec<u8> {
    let blob = field(1, message);
    let header = [field(1, kind.as_bytes()), varints([3 << 3, blob.len() as u64])].concat();
    [&(header.len() as u32).to_be_bytes()[..], &header, &blob].concat()
}

pub fn field(number: u64, bytes: &[u8]) -> Vec<u8> {
    [&varints([number << 3 | 2, bytes.len() as u64]), bytes].concat()
}

pub fn varints(values: impl IntoIterator<Item = u64>) -> Vec<u8> {
    let mut bytes = Vec::new();
    for mut value in values {
        while value >= 128 {
            bytes.push(value as u8 | 128);
            value >>= 7;
        }
        bytes.push(value as u8);
    }
    bytes
}

fn deltas(values: impl Iterator<Item = i64>) -> Vec<u8> {
    let deltas = values.scan(0, |last, value| Some(value - std::mem::replace(last, value)));
    varints(deltas.map(|delta| ((delta << 1) ^ (delta >> 63)) as u64))
}
