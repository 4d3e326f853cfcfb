//! Ordinary least squares, by Gram-Schmidt with reorthogonalisation (Björck 1996, section 2.4).
//!
//! A column that earlier ones already span is set aside, so a design need not have full rank.

/// What is left of a vector, as a share of its length, when it lies in the span but for rounding.
const ROUNDING: f64 = 1e-9;

fn dot(left: &[f64], right: &[f64]) -> f64 {
    left.iter().zip(right).map(|(left, right)| left * right).sum()
}

fn length(vector: &[f64]) -> f64 {
    dot(vector, vector).sqrt()
}

/// Orthonormal vectors.
#[derive(Default)]
struct Basis(Vec<Vec<f64>>);

impl Basis {
    /// The vector's coordinates, and the part of it outside the span.
    fn split(&self, vector: &[f64]) -> (Vec<f64>, Vec<f64>) {
        let (mut coordinates, mut rest) = (vec![0.0; self.0.len()], vector.to_vec());
        for _ in 0..2 {
            for (axis, coordinate) in self.0.iter().zip(&mut coordinates) {
                let along = dot(axis, &rest);
                *coordinate += along;
                rest.iter_mut().zip(axis).for_each(|(rest, axis)| *rest -= along * axis);
            }
        }
        (coordinates, rest)
    }

    /// Widens the span to hold the vector, and returns its coordinates. `scale` is the length
    /// against which a remainder counts as rounding.
    fn include(&mut self, vector: &[f64], scale: f64) -> Vec<f64> {
        let (mut coordinates, rest) = self.split(vector);
        let outside = length(&rest);
        if outside > ROUNDING * scale {
            self.0.push(rest.into_iter().map(|part| part / outside).collect());
            coordinates.push(outside);
        }
        coordinates
    }
}

enum Column {
    /// Its row of the inverse of R, in X = QR: what the fit knows through this column alone.
    Independent(Vec<f64>),
    /// Its coordinates in Q.
    Spanned(Vec<f64>),
}

pub(super) struct Fit {
    columns: Vec<Column>,
    /// The response's coordinates in Q.
    fitted: Vec<f64>,
    /// A sum of squares below this is rounding.
    noise: f64,
    pub residual_squares: f64,
    pub residual_freedom: usize,
}

impl Fit {
    pub fn new(design: &[Vec<f64>], response: &[f64]) -> Self {
        let (mut basis, mut triangle, mut spanned) = (Basis::default(), Vec::new(), Vec::new());
        for column in design {
            let coordinates = basis.include(column, length(column));
            if coordinates.len() > triangle.len() {
                triangle.push(coordinates);
                spanned.push(None);
            } else {
                spanned.push(Some(coordinates));
            }
        }
        let mut inverse = (0..triangle.len()).map(|row| inverse_row(&triangle, row));
        let columns = spanned.into_iter().filter_map(|coordinates| match coordinates {
            Some(coordinates) => Some(Column::Spanned(coordinates)),
            None => inverse.next().map(Column::Independent),
        });
        let (fitted, residuals) = basis.split(response);
        let noise = dot(response, response) * 1e-26;
        Self {
            columns: columns.collect(),
            residual_freedom: response.len() - fitted.len(),
            residual_squares: denoised(dot(&residuals, &residuals), noise),
            fitted,
            noise,
        }
    }

    pub fn has_full_rank(&self) -> bool {
        self.columns.len() == self.fitted.len()
    }

    /// The residual mean square, if there are runs to spare and they do not fit exactly.
    pub fn variance(&self) -> Option<f64> {
        (self.residual_freedom > 0 && self.residual_squares > 0.0)
            .then(|| self.residual_squares / self.residual_freedom as f64)
    }

    /// A column's coefficient and its standard error, unless earlier columns span it.
    pub fn coefficient(&self, column: usize) -> Option<(f64, Option<f64>)> {
        let Column::Independent(row) = &self.columns[column] else { return None };
        let estimate = dot(row, &self.fitted);
        let is_noise = estimate * estimate <= self.noise * dot(row, row);
        Some((
            if is_noise { 0.0 } else { estimate },
            self.variance().map(|variance| variance.sqrt() * length(row)),
        ))
    }

    /// The sum of squares and the degrees of freedom that the fit would lose without these columns.
    ///
    /// Their rows of R's inverse span all that the other independent columns miss. Whatever part of
    /// that the columns set aside can make up for is not lost. So no second fit is needed.
    pub fn contribution(&self, dropped: std::ops::Range<usize>) -> (f64, usize) {
        let (mut missed, mut regained) = (Basis::default(), Basis::default());
        for column in &self.columns[dropped.clone()] {
            if let Column::Independent(row) = column {
                missed.include(row, 0.0);
            }
        }
        for (index, column) in self.columns.iter().enumerate() {
            if let Column::Spanned(coordinates) = column
                && !dropped.contains(&index)
                && regained.0.len() < missed.0.len()
            {
                let within: Vec<_> = missed.0.iter().map(|axis| dot(axis, coordinates)).collect();
                regained.include(&within, length(coordinates));
            }
        }
        let (_, lost) = regained.split(&missed.split(&self.fitted).0);
        (denoised(dot(&lost, &lost), self.noise), missed.0.len() - regained.0.len())
    }
}

fn denoised(squares: f64, noise: f64) -> f64 {
    if squares <= noise { 0.0 } else { squares }
}

/// One row of the inverse of an upper triangle that is given by its columns.
fn inverse_row(triangle: &[Vec<f64>], row: usize) -> Vec<f64> {
    let mut inverse = vec![0.0; triangle.len()];
    for (index, column) in triangle.iter().enumerate().skip(row) {
        let unit = if index == row { 1.0 } else { 0.0 };
        inverse[index] = (unit - dot(&inverse[row..index], &column[row..index])) / column[index];
    }
    inverse
}

/// The chance of an F statistic at least this large. Student's t squared is F with 1 above.
pub(super) fn chance_above(statistic: f64, above: usize, below: usize) -> Option<f64> {
    let (above, below) = (above as f64, below as f64);
    let share = below / (below + above * statistic);
    statrs::function::beta::checked_beta_reg(below / 2.0, above / 2.0, share).ok()
}
