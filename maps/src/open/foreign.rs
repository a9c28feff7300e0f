//! Map formats that are recognised but not supported. Each gets an error that says how to convert it.

use super::UNKNOWN_KIND;
use crate::{Fault, osm};

const GIS: Fault = Fault::WrongKind(
    "GeoJSON, not another GIS format; convert it with QGIS or `ogr2ogr out.geojson FILE`",
);
const ARCHIVE: Fault = Fault::WrongKind("one map, not an archive; unpack it first");

/// The error for a file that starts with these bytes.
pub(super) fn by_head(head: &[u8]) -> Fault {
    let starts = |magics: &[&[u8]]| magics.iter().any(|magic| head.starts_with(magic));
    let is_tar = head.get(257..).is_some_and(|rest| rest.starts_with(b"ustar"));
    match () {
        () if is_tar || starts(&[b"PK\x03\x04", b"7z\xbc\xaf", b"Rar!"]) => ARCHIVE,
        // A shapefile, a GeoPackage, FlatGeobuf and GeoParquet.
        () if starts(&[b"\0\0\x27\x0a", b"SQLite format 3", b"fgb\x03", b"PAR1"]) => GIS,
        () if starts(&[b"\xff\xe0\x04o5"]) => {
            Fault::WrongKind("PBF or XML, not O5M; convert it with `osmium cat FILE -o out.pbf`")
        }
        () => UNKNOWN_KIND,
    }
}

/// The error for XML with a root of this name.
pub(super) fn by_root(name: &str) -> Fault {
    match name {
        "osmChange" | "osmAugmentedDiff" => osm::DIFF,
        "kml" | "gpx" | "FeatureCollection" => GIS,
        "graphml" => Fault::WrongKind(
            "GeoJSON, not GraphML; in OSMnx, save `graph_to_gdfs(G, nodes=False)` with `to_file`",
        ),
        "html" => Fault::WrongKind("a map, not a web page; the server may have sent an error"),
        _ => UNKNOWN_KIND,
    }
}
