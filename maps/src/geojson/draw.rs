//! Fills a survey from features: lines are streets, polygons are squares or zones, and points are signals,
//! barriers and places. Other features are counted as unused.

use glam::DVec3;

use super::document::{Feature, Shape};
use super::properties::{Properties, add_kind};
use super::repeats::{self, Streets};
use crate::error::quotable;
use crate::key::Key;
use crate::survey::tags::{Highway, HighwayKind, Marks, Tags, Usage};
use crate::survey::{Area, BarrierLine, Drawing, Polygon, Survey};
use crate::{Fault, Options, Warnings};

struct Drafter {
    drawing: Drawing,
    /// The tags for lines of unspecified kind, or `None` if such lines are skipped.
    defaults: Option<Tags>,
    /// Whether the features' properties are OpenStreetMap's tags.
    has_osm_tags: bool,
    streets: Streets,
    /// The sources of features of no known kind.
    unknown: Vec<u32>,
    /// The keys and sources of numbers that cannot be used.
    unusable: Vec<(&'static str, u32)>,
}

pub(super) fn draw(
    mut features: Vec<Feature>,
    options: &Options,
    warnings: Warnings,
) -> Result<Survey, Fault> {
    let mut drawing = Drawing::new();
    drawing.survey.is_drawn = !features.iter().any(|feature| feature.properties.is_mapped);
    drawing.survey.warnings = warnings;
    let mut drafter = Drafter {
        has_osm_tags: !drawing.survey.is_drawn
            || features.iter().any(|it| it.properties.is_from_osm),
        drawing,
        defaults: None,
        streets: Streets::default(),
        unknown: Vec::new(),
        unusable: Vec::new(),
    };
    repeats::drop_twins(&mut features);
    // Sort so that the direction that a street's tags describe comes first. It is the one that is kept.
    features.sort_by_key(|feature| feature.properties.is_reversed);
    drafter.choose_defaults(&features, options)?;
    features.into_iter().try_for_each(|feature| drafter.add(feature))?;
    Ok(drafter.finish())
}

impl Drafter {
    fn warnings(&mut self) -> &mut Warnings {
        &mut self.drawing.survey.warnings
    }

    /// Whether OpenStreetMap tags classify the feature, so that no default applies.
    fn is_classified(&self, properties: &Properties) -> bool {
        properties.is_mapped
            || properties.tags.line_barrier().is_some()
            || (self.has_osm_tags && properties.main_tag.is_some())
    }

    fn choose_defaults(&mut self, features: &[Feature], options: &Options) -> Result<(), Fault> {
        let (mut tags, kind) = (Tags::default(), options.lines.as_deref().unwrap_or("footway"));
        add_kind(&mut tags, kind);
        if tags.highway().is_none() {
            return Err(Fault::Invalid(format!(
                "\"{}\" is not a kind of line; try road, footway, or a class such as residential",
                quotable(kind)
            )));
        }
        let is_street = |it: &&Feature| {
            it.lines().next().is_some()
                && it.properties.tags.line_barrier().is_none()
                && it.properties.tags.route().is_none()
        };
        let lines = || features.iter().filter(is_street);
        let none_says = lines().all(|Feature { properties, .. }| {
            properties.tags.highway().is_none() && !self.is_classified(properties)
        });
        if none_says && options.lines.is_none() && lines().next().is_some() {
            self.warnings().guessed("lines taken for footways", lines().count());
            self.warnings()
                .push("no line has a kind, so all are imported as footways; use --lines to pick another kind");
        }
        self.defaults = (none_says || options.lines.is_some()).then_some(tags);
        Ok(())
    }

    fn add(&mut self, feature: Feature) -> Result<(), Fault> {
        let (name, Feature { properties, shapes, .. }) = (feature.source(), feature);
        let Some(&first) = shapes.first().and_then(|shape| shape.points().first()) else {
            self.warnings().unused("features with no geometry", 1);
            return Ok(());
        };
        let id = properties.id.as_deref().map_or(Key(0), Key::of_text);
        let source = self.drawing.survey.add_named_source(name, properties.tags.get("name"));
        // A shop or a stop that is drawn as an outline is put at its first corner.
        let places = properties.tags.marks() & Marks::PLACES;
        let is_place = !matches!(shapes[0], Shape::Point(_)) && self.add_point(first, places);
        let barrier = properties.tags.line_barrier();
        let mut course = properties.tags.route().map(|it| it.course(id.with(source.into()).0));
        let (mut polygons, mut unknown) = (Vec::new(), None);
        for shape in shapes {
            match shape {
                Shape::Point(point) if self.add_point(point, point_marks(&properties.tags)) => {}
                Shape::Point(_) => unknown = Some("points"),
                Shape::Polygon(polygon) => polygons.push(polygon),
                Shape::Line(line) if barrier.is_some() => {
                    self.drawing
                        .survey
                        .barriers
                        .extend(barrier.map(|kind| BarrierLine { line, kind }));
                }
                Shape::Line(line) if course.is_some() => {
                    course.iter_mut().for_each(|it| it.parts.push(line.clone()))
                }
                Shape::Line(line) if self.add_cycleway(&line, &properties) => {}
                Shape::Line(line) => match self.highway(&properties) {
                    Some(highway) => self.add_line(line, highway, &properties, id, source)?,
                    None => unknown = Some("lines"),
                },
            }
        }
        self.drawing.survey.courses.extend(course.filter(|it| !it.parts.is_empty()));
        for ring in polygons.iter().flat_map(Polygon::rings) {
            let line = || ring.iter().chain(ring.first()).copied().collect();
            self.drawing
                .survey
                .barriers
                .extend(barrier.map(|kind| BarrierLine { line: line(), kind }));
        }
        if !polygons.is_empty()
            && !self.add_area(polygons, &properties, id, source)
            && barrier.is_none()
        {
            unknown = Some("polygons");
        }
        match unknown.filter(|_| !is_place) {
            Some(shapes) => self.count_unknown(&properties, shapes, source),
            None if self.has_osm_tags => {}
            None => {
                for key in &properties.unread {
                    self.warnings().unused(&format!("property {key}"), 1);
                }
            }
        }
        Ok(())
    }

    /// Returns whether the line is only a cycleway.
    fn add_cycleway(&mut self, line: &[DVec3], properties: &Properties) -> bool {
        let Some(two_way) = properties.tags.cycleway() else { return false };
        let path = line.iter().copied().map(Into::into).collect();
        self.drawing.survey.cycleways.push(crate::Cycleway { path, two_way });
        properties.tags.highway().is_none()
    }

    /// Returns whether the marks were used.
    fn add_point(&mut self, point: DVec3, marks: Marks) -> bool {
        let count = |survey: &Survey| survey.places.len() + survey.marks.len();
        let before = count(&self.drawing.survey);
        self.drawing.add_point(point, marks);
        count(&self.drawing.survey) > before
    }

    fn highway(&self, properties: &Properties) -> Option<Highway> {
        properties.tags.highway().or_else(|| {
            let defaults = self.defaults.as_ref().filter(|_| !self.is_classified(properties))?;
            properties.tags.with_class_of(defaults).highway()
        })
    }

    fn add_line(
        &mut self,
        mut line: Vec<DVec3>,
        mut highway: Highway,
        properties: &Properties,
        id: Key,
        source: u32,
    ) -> Result<(), Fault> {
        line.dedup();
        let is_one_way = matches!(highway.kind, HighwayKind::Road(road) if road.lanes.contains(&0));
        if properties.is_reversed && properties.is_mapped && !is_one_way {
            line.reverse();
        }
        if line.len() < 2 {
            self.warnings().unused("lines with no length", 1);
            return Ok(());
        }
        if !self.streets.insert(&line, &highway) {
            self.warnings().unused("lines that repeat another", 1);
            return Ok(());
        }
        self.warnings().guessed("tags taken from the first of a list", properties.has_lists.into());
        if self.drawing.survey.is_drawn {
            let tags = &properties.tags;
            if let HighwayKind::Road(road) = &mut highway.kind {
                road.lane_width_cm = road.lane_width_cm.or(tags.lane_share_cm(road.lanes));
            }
            self.unusable.extend(tags.unusable_number(&highway.kind).map(|key| (key, source)));
        }
        self.drawing.add_line(id.0, source, highway, &line)
    }

    /// Returns whether the polygons are of a known kind.
    fn add_area(
        &mut self,
        polygons: Vec<Polygon>,
        properties: &Properties,
        id: Key,
        source: u32,
    ) -> bool {
        let stated = properties.zone.clone().or_else(|| properties.tags.usage_of_polygon());
        let is_assumed = stated.is_none()
            && self.defaults.is_some()
            && properties.tags.is_silent_on_use()
            && !self.is_classified(properties);
        self.warnings().guessed("polygons taken for squares", is_assumed.into());
        let square = is_assumed.then_some(Usage::Square { level: 0, busyness_percent: 100 });
        let Some(usage) = stated.or(square) else { return false };
        let key = id.with(Key::of_place(polygons[0].outline[0].into()).0);
        self.drawing.survey.areas.push(Area { key, source, polygons, usage });
        true
    }

    fn count_unknown(&mut self, properties: &Properties, shapes: &str, source: u32) {
        let mut names = [&properties.kind, &properties.main_tag];
        if self.has_osm_tags {
            names.reverse();
        } else {
            self.unknown.push(source);
        }
        let name = names.into_iter().find_map(Option::clone);
        self.warnings().unused(&name.unwrap_or_else(|| format!("{shapes} of no known kind")), 1);
    }

    fn finish(self) -> Survey {
        let mut survey = self.drawing.survey;
        let name = |source: u32| &survey.sources[source as usize - 1];
        if let Some(&(key, first)) = self.unusable.first() {
            let (key, first) = (key.trim_start_matches("max"), name(first));
            survey.warnings.count(
                &format!("lines with an unusable number, such as the {key} of {first}, given their class's default"),
                self.unusable.len(),
            );
        }
        if let Some(&first) = self.unknown.first() {
            let what = format!("features of no known kind, such as {}, left out", name(first));
            survey.warnings.count(&what, self.unknown.len());
        }
        survey
    }
}

fn point_marks(tags: &Tags) -> Marks {
    tags.marks() | if tags.get("footway") == "crossing" { Marks::CROSSING } else { Marks::empty() }
}
