//! Nodes, edges and clusters, with no positions.

use crate::diagnostic::Diagnostic;
use crate::options::words;

words! {
    pub(crate) enum Picture {
        Svg = "svg",
        Dot = "dot",
        Mermaid = "mermaid",
    }
}

/// Which way the edges point.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(crate) enum Direction {
    Down,
    Right,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(crate) enum Shape {
    Box,
    Rounded,
    Circle,
    /// With a double border.
    Final,
    /// A dot with no label.
    Start,
    /// A fork with no label. It stands for its cluster, all of whose regions are entered at once.
    Bar,
}

#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, PartialOrd, Ord, Hash)]
pub(crate) enum Mark {
    #[default]
    Plain,
    Accent,
    Passed,
    Failed,
    /// Each test that would have taken it stopped first.
    NotReached,
    Uncovered,
    Unreachable,
}

/// How a mark looks, in every format.
pub(super) struct Style {
    pub line: &'static str,
    pub fill: &'static str,
    pub text: &'static str,
    pub is_dashed: bool,
    /// What a legend calls it, so that colour is never the only sign.
    pub meaning: Option<&'static str>,
}

impl Mark {
    pub(super) fn style(self) -> Style {
        let (line, fill, text, meaning) = match self {
            Self::Plain => ("#475569", "#f8fafc", "#0f172a", None),
            Self::Accent => ("#2563eb", "#dbeafe", "#1e3a8a", None),
            Self::Passed => ("#15803d", "#dcfce7", "#14532d", Some("passed")),
            Self::Failed => ("#dc2626", "#fee2e2", "#991b1b", Some("failed")),
            Self::NotReached => ("#64748b", "#f1f5f9", "#475569", Some("not reached")),
            Self::Uncovered => ("#d97706", "#fef3c7", "#92400e", Some("uncovered")),
            Self::Unreachable => ("#be185d", "#fdf2f8", "#9d174d", Some("unreachable")),
        };
        let is_dashed = matches!(self, Self::NotReached | Self::Uncovered | Self::Unreachable);
        Style { line, fill, text, is_dashed, meaning }
    }
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub(crate) enum Head {
    Arrow,
    None,
    /// The small circle of logic diagrams.
    Negation,
}

#[derive(Clone, Debug)]
pub(crate) struct Node {
    pub label: String,
    pub shape: Shape,
    pub mark: Mark,
    pub cluster: Option<usize>,
    pub tooltip: String,
}

#[derive(Clone, Debug, PartialEq, Eq, Hash)]
pub(crate) struct Edge {
    pub from: usize,
    pub to: usize,
    pub label: String,
    pub mark: Mark,
    pub head: Head,
    pub dashed: bool,
    /// A cluster around `from` but not `to`, at whose border the edge starts.
    pub from_cluster: Option<usize>,
    /// The region to whose first state it leads, from a bar.
    pub starts: Option<usize>,
}

#[derive(Clone, Debug)]
pub(crate) struct Cluster {
    pub label: String,
    /// An earlier cluster.
    pub parent: Option<usize>,
    pub mark: Mark,
    /// Whether it is active beside the other clusters of its parent.
    pub is_region: bool,
}

#[derive(Clone, Debug)]
pub(crate) struct Drawing {
    pub title: String,
    pub direction: Direction,
    pub nodes: Vec<Node>,
    /// In a tree, children stand in the order of their edges.
    pub edges: Vec<Edge>,
    pub clusters: Vec<Cluster>,
}

impl Drawing {
    pub fn new(title: impl Into<String>, direction: Direction) -> Self {
        let (nodes, edges, clusters) = Default::default();
        Self { title: title.into(), direction, nodes, edges, clusters }
    }

    pub fn cluster(&mut self, label: impl Into<String>, parent: Option<usize>) -> usize {
        self.clusters.push(Cluster {
            label: label.into(),
            parent,
            mark: Mark::Plain,
            is_region: false,
        });
        self.clusters.len() - 1
    }

    pub fn node(&mut self, label: impl Into<String>, shape: Shape) -> usize {
        let (mark, cluster, tooltip) = Default::default();
        self.nodes.push(Node { label: label.into(), shape, mark, cluster, tooltip });
        self.nodes.len() - 1
    }

    pub fn edge(&mut self, from: usize, to: usize, label: impl Into<String>) -> &mut Edge {
        let (mark, dashed, from_cluster, starts) = Default::default();
        let label = label.into();
        self.edges.push_mut(Edge {
            from,
            to,
            label,
            mark,
            head: Head::Arrow,
            dashed,
            from_cluster,
            starts,
        })
    }

    /// Only SVG can fail, since only it is laid out here.
    pub fn render(&self, picture: Picture) -> Result<String, Diagnostic> {
        match picture {
            Picture::Svg => super::svg::render(self),
            Picture::Dot => Ok(super::dot::render(self)),
            Picture::Mermaid => Ok(super::mermaid::render(self)),
        }
    }

    /// The cluster, then each around it.
    pub(super) fn around(&self, cluster: Option<usize>) -> impl Iterator<Item = usize> {
        std::iter::successors(cluster, |&inner| self.clusters[inner].parent)
    }

    /// Each cluster opened, its nodes, the clusters in it, and the cluster closed, with their depths.
    pub(super) fn outline(&self) -> Vec<(usize, Part)> {
        fn descend(
            inside: &[Vec<Part>],
            place: usize,
            depth: usize,
            parts: &mut Vec<(usize, Part)>,
        ) {
            for &part in &inside[place] {
                parts.push((depth, part));
                if let Part::Open(cluster) = part {
                    descend(inside, cluster + 1, depth + 1, parts);
                    parts.push((depth, Part::Close));
                }
            }
        }
        let mut inside = vec![Vec::new(); self.clusters.len() + 1];
        let nodes =
            self.nodes.iter().zip(0..).map(|(node, index)| (node.cluster, Part::Node(index)));
        let clusters =
            self.clusters.iter().zip(0..).map(|(found, index)| (found.parent, Part::Open(index)));
        for (cluster, part) in nodes.chain(clusters) {
            inside[cluster.map_or(0, |cluster| cluster + 1)].push(part);
        }
        let mut parts = Vec::new();
        descend(&inside, 0, 1, &mut parts);
        parts
    }
}

#[derive(Clone, Copy)]
pub(super) enum Part {
    Node(usize),
    Open(usize),
    Close,
}
