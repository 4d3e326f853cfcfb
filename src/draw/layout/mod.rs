//! Layered layout, after Sugiyama, Tagawa and Toda (1981), with Sander's borders for clusters (1996).
//!
//! Nodes get layers, and each edge a vertex in each layer that it crosses (`layers`). The layers are
//! put in an order with few crossings (`order`) and spread out (`spread`), and edges are drawn
//! through their vertices (`route`). Inside, a point is `[across, along]` the edges' direction.

mod layers;
mod order;
mod route;
mod spread;

use super::{Direction, Drawing};
use crate::diagnostic::Diagnostic;

pub(super) type Point = [f64; 2];

const ACROSS: usize = 0;
const ALONG: usize = 1;
/// Between a cluster's border and what it holds.
const PADDING: f64 = 14.0;
/// How far an edge from a node to itself stands out.
const LOOP: f64 = 24.0;
/// Between an edge and its label.
const LABEL_GAP: f64 = 6.0;

#[derive(Clone, Copy, Debug)]
pub(super) struct Area {
    pub corner: Point,
    pub size: Point,
}

impl Area {
    pub fn centre(self) -> Point {
        [0, 1].map(|axis| self.corner[axis] + self.size[axis] / 2.0)
    }

    pub fn grown(self, margin: f64) -> Self {
        let size = self.size.map(|length| length + 2.0 * margin);
        Self { corner: self.corner.map(|start| start - margin), size }
    }

    fn holds(self, point: Point) -> bool {
        (0..2).all(|axis| (0.0..=self.size[axis]).contains(&(point[axis] - self.corner[axis])))
    }
}

pub(super) struct Sizes {
    pub nodes: Vec<Point>,
    /// Of the edges.
    pub labels: Vec<Point>,
    /// Of the clusters.
    pub titles: Vec<Point>,
}

pub(super) struct Route {
    /// The start, then three points for each cubic curve.
    pub points: Vec<Point>,
    /// The label's top left corner.
    pub label: Point,
}

pub(super) struct Layout {
    pub size: Point,
    pub nodes: Vec<Area>,
    pub edges: Vec<Route>,
    /// None for a cluster with no node.
    pub clusters: Vec<Option<Area>>,
}

pub(super) fn lay_out(drawing: &Drawing, sizes: &Sizes) -> Result<Layout, Diagnostic> {
    let turn = |[x, y]: Point| if drawing.direction == Direction::Down { [x, y] } else { [y, x] };
    let turn_all = |points: &[Point]| points.iter().copied().map(turn).collect::<Vec<_>>();
    let turn_area = |area: Area| Area { corner: turn(area.corner), size: turn(area.size) };
    let [nodes, labels, titles] =
        [&sizes.nodes, &sizes.labels, &sizes.titles].map(|all| turn_all(all));
    let sizes = Sizes { nodes, labels, titles };

    let mut graph = layers::Layered::of(drawing, &sizes)?;
    order::untangle(&mut graph, drawing);
    let across = spread::spread(&graph, drawing, &sizes);
    let layout = route::route(&graph, drawing, &sizes, &across);
    let turn_route =
        |route: &Route| Route { points: turn_all(&route.points), label: turn(route.label) };
    Ok(Layout {
        size: turn(layout.size),
        nodes: layout.nodes.into_iter().map(turn_area).collect(),
        edges: layout.edges.iter().map(turn_route).collect(),
        clusters: layout.clusters.into_iter().map(|area| area.map(turn_area)).collect(),
    })
}
