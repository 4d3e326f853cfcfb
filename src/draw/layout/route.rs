//! Places the layers, and draws the edges. An edge runs straight through each layer and curves only
//! between layers, so it never crosses a node or a label.

use super::layers::{Layered, Role};
use super::{ACROSS, ALONG, Area, LABEL_GAP, LOOP, Layout, PADDING, Point, Route, Sizes};
use crate::draw::{Direction, Drawing, Shape};

/// The most room between two edges where they meet a node.
const PORT_GAP: f64 = 16.0;

/// Where something starts and ends along the edges.
type Band = [f64; 2];

pub(super) fn route(graph: &Layered, drawing: &Drawing, sizes: &Sizes, across: &[f64]) -> Layout {
    let (bands, cluster_bands, length) = bands(graph, drawing, sizes, across);
    let middle = |vertex: usize| {
        let [start, end] = bands[graph.vertices[vertex].layer];
        (start + end) / 2.0
    };
    let area = |(node, &size): (usize, &Point)| Area {
        corner: [across[node] - size[ACROSS] / 2.0, middle(node) - size[ALONG] / 2.0],
        size,
    };
    let nodes: Vec<_> = sizes.nodes.iter().enumerate().map(area).collect();

    let mut clusters = vec![None; drawing.clusters.len()];
    for (vertex, &place) in graph.vertices.iter().zip(across) {
        let Some(cluster) = vertex.cluster else { continue };
        let [start, end] = cluster_bands[cluster];
        match (vertex.role, &mut clusters[cluster]) {
            (Role::Opening, area) => {
                *area = Some(Area { corner: [place, start], size: [0.0, end - start] })
            }
            (Role::Closing, Some(area)) => area.size[ACROSS] = place - area.corner[ACROSS],
            _ => {}
        }
    }

    let ports = ports(graph, drawing, &nodes, across);
    // For each node, how much its next loop shrinks, and the length of the labels so far.
    let mut loops = vec![(0.0_f64, 0.0); nodes.len()];
    let mut edges = Vec::new();
    for (index, (edge, chain)) in drawing.edges.iter().zip(&graph.chains).enumerate() {
        let label = sizes.labels[index];
        let [first, ref bends @ .., last] = chain.vertices[..] else {
            let (area, (shrinkage, labelled)) = (nodes[edge.from], loops[edge.from]);
            loops[edge.from] = ((shrinkage + 6.0).min(LOOP / 2.0), labelled + label[ALONG]);
            let reach = area.corner[ACROSS] + area.size[ACROSS] + LOOP;
            let points = looped(area, drawing.nodes[edge.from].shape, reach - shrinkage);
            let along = middle(edge.from) - graph.vertices[edge.from].loop_labels / 2.0 + labelled;
            edges.push(Route { points, label: [reach + LABEL_GAP / 2.0, along] });
            continue;
        };
        let band = |vertex: usize| bands[graph.vertices[vertex].layer];
        let [start, end] = ports[index];
        let mut stops = vec![start, [start[ACROSS], band(first)[1]]];
        stops.extend(bends.iter().flat_map(|&bend| band(bend).map(|along| [across[bend], along])));
        stops.extend([[end[ACROSS], band(last)[0]], end]);
        if first != edge.from {
            stops.reverse();
        }
        let mut points = curves(&stops);
        if let Some(area) = edge.from_cluster.and_then(|cluster| clusters[cluster]) {
            points = outside(&points, area);
        }
        let label =
            [across[chain.labelled] + LABEL_GAP, middle(chain.labelled) - label[ALONG] / 2.0];
        edges.push(Route { points, label });
    }
    let ends = graph.vertices.iter().zip(across).map(|(vertex, place)| place + vertex.after);
    Layout { size: [ends.fold(0.0, f64::max), length], nodes, edges, clusters }
}

/// The bands of the layers, which take in the ends of clusters; those of the clusters; and the length.
fn bands(
    graph: &Layered,
    drawing: &Drawing,
    sizes: &Sizes,
    across: &[f64],
) -> (Vec<Band>, Vec<Band>, f64) {
    let is_down = drawing.direction == Direction::Down;
    // How far each cluster reaches beyond its first and last layer, with those inside it.
    let mut margins = vec![[0.0_f64; 2]; drawing.clusters.len()];
    let mut bounded = vec![[Vec::new(), Vec::new()]; graph.layers.len()];
    for (cluster, extent) in graph.extents.iter().enumerate().rev() {
        let Some((first, last)) = *extent else { continue };
        margins[cluster][0] += PADDING + if is_down { sizes.titles[cluster][ALONG] } else { 0.0 };
        margins[cluster][1] += PADDING;
        for (side, layer) in [first, last].into_iter().enumerate() {
            bounded[layer][side].push(cluster);
            let shares = |parent: &usize| {
                graph.extents[*parent].is_some_and(|(first, last)| [first, last][side] == layer)
            };
            if let Some(parent) = drawing.clusters[cluster].parent.filter(shares) {
                margins[parent][side] = margins[parent][side].max(margins[cluster][side]);
            }
        }
    }

    let mut clusters = vec![[0.0_f64; 2]; margins.len()];
    let (mut layers, mut length) = (Vec::new(), 0.0_f64);
    for (layer, [opening, closing]) in graph.layers.iter().zip(bounded) {
        let vertices = || layer.iter().map(|&vertex| (vertex, &graph.vertices[vertex]));
        // Edges that go far sideways need more room to turn.
        let sideways = vertices().flat_map(|(own, vertex)| {
            vertex.neighbours[0].iter().map(move |&other| (across[own] - across[other]).abs())
        });
        if !layers.is_empty() {
            let least =
                if drawing.edges.iter().all(|edge| edge.label.is_empty()) { 36.0 } else { 22.0 };
            length += (least + sideways.fold(0.0, f64::max) * 0.14).min(140.0);
        }
        let start = length + opening.iter().map(|&cluster| margins[cluster][0]).fold(0.0, f64::max);
        let end = start + vertices().map(|(_, vertex)| vertex.thickness).fold(0.0, f64::max);
        opening.iter().for_each(|&cluster| clusters[cluster][0] = start - margins[cluster][0]);
        length = end;
        for cluster in closing {
            let title = if is_down { 0.0 } else { sizes.titles[cluster][ALONG] + 2.0 * PADDING };
            let reach = (end + margins[cluster][1])
                .max(clusters[cluster][0] + title)
                .max(clusters[cluster][1]);
            (clusters[cluster][1], length) = (reach, length.max(reach));
            if let Some(parent) = drawing.clusters[cluster].parent {
                clusters[parent][1] = clusters[parent][1].max(reach + PADDING);
            }
        }
        layers.push([start, end]);
    }
    (layers, clusters, length)
}

/// Where each edge leaves its earlier node and meets its later one, side by side in the order of
/// where they come from.
fn ports(graph: &Layered, drawing: &Drawing, nodes: &[Area], across: &[f64]) -> Vec<[Point; 2]> {
    let mut sides = vec![[Vec::new(), Vec::new()]; nodes.len()];
    for (edge, chain) in graph.chains.iter().enumerate() {
        if let ([first, second, ..], [.., previous, last]) =
            (&chain.vertices[..], &chain.vertices[..])
        {
            sides[*first][0].push((across[*second], edge));
            sides[*last][1].push((across[*previous], edge));
        }
    }
    let mut ports = vec![[[0.0; 2]; 2]; graph.chains.len()];
    for (node, sides) in sides.iter_mut().enumerate() {
        let (area, shape) = (nodes[node], drawing.nodes[node].shape);
        for (end, edges) in sides.iter_mut().enumerate() {
            edges.sort_by(|first, second| first.0.total_cmp(&second.0));
            let steps = edges.len().saturating_sub(1) as f64;
            let room = (area.size[ACROSS] * 0.7).max(area.size[ACROSS] - 24.0);
            let gap = PORT_GAP.min(room / steps.max(1.0));
            // Together they slide toward where they are going, so that a lone edge runs straight.
            let wanted =
                edges.iter().map(|(place, _)| place - across[node]).sum::<f64>() / (steps + 1.0);
            let play = if is_round(shape) { 0.0 } else { ((room - gap * steps) / 2.0).max(0.0) };
            for (index, &(_, edge)) in edges.iter().enumerate() {
                let aside = wanted.clamp(-play, play) + (index as f64 - steps / 2.0) * gap;
                let reach = outline(area, shape, ALONG, aside) * if end == 0 { 1.0 } else { -1.0 };
                ports[edge][end] = [across[node] + aside, area.centre()[ALONG] + reach];
            }
        }
    }
    ports
}

fn is_round(shape: Shape) -> bool {
    matches!(shape, Shape::Circle | Shape::Start)
}

/// How far a node reaches from its centre on `axis`, at `aside` on the other axis.
fn outline(area: Area, shape: Shape, axis: usize, aside: f64) -> f64 {
    let share = if is_round(shape) { 2.0 * aside / area.size[1 - axis] } else { 0.0 };
    area.size[axis] / 2.0 * (1.0 - share * share).max(0.0).sqrt()
}

fn looped(area: Area, shape: Shape, reach: f64) -> Vec<Point> {
    let [centre, middle] = area.centre();
    let side = centre + outline(area, shape, ACROSS, 7.0);
    // A cubic curve gets three quarters of the way to its control points.
    let control = side + (reach - side) / 0.75 - 3.0;
    vec![
        [side, middle - 7.0],
        [control, middle - 18.0],
        [control, middle + 18.0],
        [side, middle + 7.0],
    ]
}

/// Curves that leave and reach each stop in the direction of the edges.
fn curves(stops: &[Point]) -> Vec<Point> {
    let mut points = vec![stops[0]];
    for pair in stops.windows(2).filter(|pair| pair[0] != pair[1]) {
        let half = (pair[0][ALONG] + pair[1][ALONG]) / 2.0;
        points.extend([[pair[0][ACROSS], half], [pair[1][ACROSS], half], pair[1]]);
    }
    points
}

/// What is left of the curves after they last leave `area`.
fn outside(points: &[Point], area: Area) -> Vec<Point> {
    let Some(last) = (0..points.len() - 1).step_by(3).rfind(|&start| area.holds(points[start]))
    else {
        return points.to_vec();
    };
    let mut curve = [0, 1, 2, 3].map(|index| points[last + index]);
    let mut share = 0.5;
    // De Casteljau's construction cuts off a share of the curve for as long as that ends inside.
    while share > 0.002 {
        let between = |from: Point, to: Point| {
            [0, 1].map(|axis| from[axis] + (to[axis] - from[axis]) * share)
        };
        let [first, second, third] = [0, 1, 2].map(|index| between(curve[index], curve[index + 1]));
        let control = between(second, third);
        let cut = between(between(first, second), control);
        if area.holds(cut) && !area.holds(curve[3]) {
            curve = [cut, control, third, curve[3]];
        } else {
            share /= 2.0;
        }
    }
    [&curve[..], &points[last + 4..]].concat()
}
