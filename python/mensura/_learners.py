"""The learners. tools/python_learners.py writes this file from the C++ headers: do not edit it."""

from dataclasses import dataclass
from os import PathLike
from typing import Literal

from numpy.typing import ArrayLike

from ._metric import Learner, Metric


@dataclass(kw_only=True, repr=False, eq=False)
class Adapter(Learner):
    """A cosine metric for a network's embeddings. It starts as the identity, takes as many small
    steps as help on held-out supervision, and stays the identity if none does.

    It learns from labels, pairs, triplets, matches.
    `Learner` has the options that all share. None keeps an option's default.

    Parameters
    ----------
    goal
        With labels: whether the metric is for new rows of the training classes, or for new classes.
        Default: "known-classes".
    query_only
        From `Matches`: leave the documents as they are, so that an index of them stays valid.
        Default: False.
    dimensions
        Keep so many principal axes of the adapted rows. Automatic: all columns.
    rank
        The rank of the change to the identity. Automatic: full up to 1,024 columns, else 256.
    hard_negatives
        The count of mined hard negatives for each query: near rows that are no match. Automatic: 1
        if that helps, else 0.
    steps
        The count of training steps. Automatic: the count that does best in validation, up to 1,000.
    batch_size
        The rows in a batch. Without labels, it counts the queries. Default: 512.
    learning_rate
        A factor on the step size. Default: 1.
    temperature
        The temperature of InfoNCE, by which the cosines are divided. Automatic: 0.05, or less if
        all rows point much the same way.
    """

    goal: Literal["known-classes", "new-classes"] | None = None
    query_only: bool | None = None
    dimensions: int | None = None
    rank: int | None = None
    hard_negatives: int | None = None
    steps: int | None = None
    batch_size: int | None = None
    learning_rate: float | None = None
    temperature: float | None = None

    _method = "adapter"
    _kinds = ("labels", "pairs", "triplets", "matches")


@dataclass(kw_only=True, repr=False, eq=False)
class AdaptiveRkml(Learner):
    """`Rkml` whose kernel learns its own metric, after the recursive feature machine (Radhakrishnan
    and others, Science 2024). A first regression shows in which directions the targets change;
    the rows are stretched along those; and a second regression is solved on the result.

    Sparse rows are not stretched: a sample says nothing of most of their columns.

    It learns from labels, targets, tags.
    `Learner` has the options that all share. None keeps an option's default.

    Parameters
    ----------
    kernel
        `exponential` stretches along any direction. `laplacian` only weighs the columns, which
        suits targets that thresholds decide. An empty bandwidth is twice the mapped rows' mean
        distance. Default: "exponential".
    bandwidth
        The kernel's bandwidth.
    degree
        The degree of the polynomial kernel.
    landmarks
        The count of landmarks. Automatic: 2,000. The first regression takes at most 1,000.
    ridge
        The ridge penalty. Automatic: by generalised cross-validation, for each regression.
    tag_form
        As in `Rkml`.
    row_weight
        The weight of the stretched row in the squared distance, where the predictions weigh 1.
        Default: 1.
    scaling
        How the columns are scaled before learning. Automatic: standardised, unless the rows are
        sparse.
    """

    kernel: (
        Literal[
            "rbf", "exponential", "laplacian", "chi_squared", "hellinger", "polynomial", "linear"
        ]
        | None
    ) = None
    bandwidth: float | None = None
    degree: int | None = None
    landmarks: int | None = None
    ridge: float | None = None
    tag_form: Literal["raw", "soft"] | None = None
    row_weight: float | None = None
    scaling: Literal["standardize", "uniform", "none"] | None = None

    _method = "adaptive-rkml"
    _kinds = ("labels", "targets", "tags")
    _takes_gaps = True


@dataclass(kw_only=True, repr=False, eq=False)
class Auto(Learner):
    """The learner for someone who does not want to choose. It fits several metrics: column weights
    and a `Network` for a large table, adaptive kernels and curves for a small one, an `Adapter`
    for embeddings, and ridge regressions for sparse rows. It joins them with the weights that do
    best on validation rows. If the result is not clearly better there than the untrained metric,
    it mixes the two. The report says what it chose, and has the vote that suits the metric.

    It learns from labels, targets, tags, pairs, triplets, matches.
    `Learner` has the options that all share. None keeps an option's default.

    Parameters
    ----------
    effort
        From 0.1 to 100. More effort takes more validation rows and kernel landmarks, and a longer
        fit. For a large table it only bounds the training rows, at 100,000 times itself. Default:
        1.
    scaling
        How the columns are scaled before learning. Automatic: a table gets a robust scale for each
        column, which bounds outliers. Embeddings are left as they are, sparse rows get TF-IDF
        weights, and pixels or spectra get one scale for all columns if that does better on
        validation rows.
    goal
        With labels: whether the metric is for new rows of the training classes, or for new classes.
        Default: "known-classes".
    dimensions
        The greatest output dimension. Automatic: 96, or 256 for over 1,000 classes; there is no
        limit for embeddings and sparse rows.
    """

    effort: float | None = None
    scaling: Literal["standardize", "uniform", "none"] | None = None
    goal: Literal["known-classes", "new-classes"] | None = None
    dimensions: int | None = None

    _method = "auto"
    _kinds = ("labels", "targets", "tags", "pairs", "triplets", "matches")
    _takes_gaps = True


@dataclass(kw_only=True, repr=False, eq=False)
class Cdml(Learner):
    """Curvilinear distance metric learning (Chen and others, NeurIPS 2019).

    It learns curves c(t) = M_1 t + ... + M_degree t^degree. Each gives a row x one coordinate,

      e(x) = A(1) A(T(x)),   where T(x) minimises |c(t) - x|, and A is the arc length from 0.

    A pair's squared distance D is the sum of (e(x) - e(x'))^2 over the curves. The paper
    minimises

      (the mean of L(D, similar) over the pairs) + lambda |M|^2,

    with the squared hinge as L. From labels the default is instead the mean over rows of -log p,
    where p is the share of the row's class in the softmax of -D.

    Lengths below are shares of the scaled rows' root-mean-square length. An empty option is
    chosen from the data, and the report gives its value.

    It learns from labels, pairs, triplets.
    `Learner` has the options that all share. None keeps an option's default.

    Parameters
    ----------
    curves
        The output dimension. Automatic: four per input, within 32 to 64.
    degree
        The degree of the curves, from 1 to 15, where 1 is a Mahalanobis metric. Automatic: 2.
    loss
        What training minimises. Automatic: the squared hinge for `Pairs`, else the neighbourhood
        loss.
    margins
        The squared hinge's bounds on the squared distance of similar and of dissimilar pairs.
    lambda_
        The paper's penalty: this times the squared norm of the model's coefficients. Default: 0.
    bend_penalty
        The weight of a penalty on each curve's higher coefficients, which keeps it near a line.
        Default: 1e-3.
    dropout
        The share of curves left out of each step. Automatic: 0.3, or 0 for under 16 curves.
    noise
        The length of the random vector added to each row in each step. Default: 0.1.
    start
        How the curves are laid out at first. Automatic: threaded for one or two curves above degree
        3 from `Labels`, else straight.
    warm_start
        A `Mahalanobis` or `Curvilinear` to go on from. The latter brings its own scaling.
    steps
        The count of training steps. Automatic: from 300 on, more for more rows.
    batch_size
        The rows in a batch.
    learning_rate
        A factor on every step size. Default: 1.
    scaling
        How the columns are scaled before learning. Automatic: standardised, unless the rows are
        sparse.
    early_stopping
        Hold out a fifth of the supervision, and keep the step that does best on it. For noisy
        labels. Default: False.
    """

    curves: int | None = None
    degree: int | None = None
    loss: Literal["neighbourhood", "hinge"] | None = None
    margins: tuple[float, float] | None = None
    lambda_: float | None = None
    bend_penalty: float | None = None
    dropout: float | None = None
    noise: float | None = None
    start: Literal["straight", "threaded"] | None = None
    warm_start: Metric | str | PathLike[str] | None = None
    steps: int | None = None
    batch_size: int | None = None
    learning_rate: float | None = None
    scaling: Literal["standardize", "uniform", "none"] | None = None
    early_stopping: bool | None = None

    _method = "cdml"
    _kinds = ("labels", "pairs", "triplets")


@dataclass(kw_only=True, repr=False, eq=False)
class ColumnWeights(Learner):
    """Learns one weight for each column, so that each row's nearest neighbours among all rows
    predict it. In a large table those are far nearer than in a batch, and the weights can differ
    by a factor of thousands. A row's group, its copies and its neighbours in time do not vote on
    it.

    It learns from labels, targets, tags.
    `Learner` has the options that all share. None keeps an option's default.

    Parameters
    ----------
    k
        The count of neighbours in the soft vote whose loss is minimised. Default: 96.
    steps
        The count of training steps. Default: 60.
    batch_size
        The rows in a batch. Automatic: an eighth of the rows, from 64 to 1,000.
    scaling
        How the columns are scaled before learning. Automatic: standardised, unless the rows are
        sparse.
    """

    k: int | None = None
    steps: int | None = None
    batch_size: int | None = None
    scaling: Literal["standardize", "uniform", "none"] | None = None

    _method = "column-weights"
    _kinds = ("labels", "targets", "tags")
    _takes_gaps = True


@dataclass(kw_only=True, repr=False, eq=False)
class ScaledEuclidean(Learner):
    """The baseline for every other learner: it learns the columns' scaling and nothing else.

    `Learner` has the options that all share. None keeps an option's default.

    Parameters
    ----------
    scaling
        How the columns are scaled before learning. Automatic: standardised, unless the rows are
        sparse.
    """

    scaling: Literal["standardize", "uniform", "none"] | None = None

    _method = "euclidean"
    _kinds = ()


@dataclass(kw_only=True, repr=False, eq=False)
class Itml(Learner):
    """Information-theoretic metric learning (Davis and others, 2007): the matrix nearest to a
    prior, in the LogDet divergence, that keeps similar pairs within one bound and dissimilar
    ones beyond another.

    It learns from labels, pairs.
    `Learner` has the options that all share. None keeps an option's default.

    Parameters
    ----------
    dimensions
        Keeps the directions in which the learned metric spreads the rows most. Automatic: all.
    prior
        The `Mahalanobis` metric to stay near. None is the Euclidean distance of the scaled rows.
    margins
        Bounds on the squared distance. Automatic: its 5th and 95th percentiles under the prior.
    gamma
        The slack penalty, which is multiplied by each pair's weight. A large value makes the bounds
        hard. Default: 1.
    pairs
        Pairs to draw from `Labels`. Automatic: two for each row.
    steps
        The most sweeps over the pairs. Default: 100.
    tolerance
        It has converged when a sweep changes the dual variables by less than this share. Default:
        1e-3.
    scaling
        How the columns are scaled before learning. Automatic: standardised, unless the rows are
        sparse.
    """

    dimensions: int | None = None
    prior: Metric | str | PathLike[str] | None = None
    margins: tuple[float, float] | None = None
    gamma: float | None = None
    pairs: int | None = None
    steps: int | None = None
    tolerance: float | None = None
    scaling: Literal["standardize", "uniform", "none"] | None = None

    _method = "itml"
    _kinds = ("labels", "pairs")


@dataclass(kw_only=True, repr=False, eq=False)
class Kissme(Learner):
    """KISSME (Koestinger and others, 2012): the log-likelihood ratio of two Gaussians, one for the
    differences of similar pairs and one for dissimilar, clipped to a metric. `Labels` stand for
    all their pairs, which are never listed.

    It learns from labels, pairs.
    `Learner` has the options that all share. None keeps an option's default.

    Parameters
    ----------
    dimensions
        The output dimension. Automatic: all that survive the clipping.
    shrinkage
        From 0 to 1: how far both covariances move towards the identity. Automatic: dimensions /
        (dimensions + samples).
    scaling
        How the columns are scaled before learning. Automatic: standardised, unless the rows are
        sparse.
    """

    dimensions: int | None = None
    shrinkage: float | None = None
    scaling: Literal["standardize", "uniform", "none"] | None = None

    _method = "kissme"
    _kinds = ("labels", "pairs")


@dataclass(kw_only=True, repr=False, eq=False)
class Lfda(Learner):
    """Local Fisher discriminant analysis (Sugiyama, 2007): Fisher's ratio, in which only class-
    mates that are near each other are drawn together. Each direction weighs as the root of its
    ratio.

    It learns from labels.
    `Learner` has the options that all share. None keeps an option's default.

    Parameters
    ----------
    dimensions
        The output dimension. Automatic: the rank of the rows.
    k
        A row's local scale is the distance to its k-th nearest neighbour in its class. Default: 7.
    shrinkage
        From 0 to 1: how far the scatter within classes moves towards the identity. Automatic:
        dimensions / (dimensions + samples).
    scaling
        How the columns are scaled before learning. Automatic: standardised, unless the rows are
        sparse.
    group_size
        A class with more rows than this is dealt at random into groups, and near class-mates are
        sought within each. Automatic: 8 million / rows, and at least 256, so that time grows with
        the rows.
    """

    dimensions: int | None = None
    k: int | None = None
    shrinkage: float | None = None
    scaling: Literal["standardize", "uniform", "none"] | None = None
    group_size: int | None = None

    _method = "lfda"
    _kinds = ("labels",)


@dataclass(kw_only=True, repr=False, eq=False)
class Lmnn(Learner):
    """Large margin nearest neighbour (Weinberger and Saul, 2009): draws each row's nearest class-
    mates in, and pushes rows of other classes a margin beyond them.

    It learns from labels.
    `Learner` has the options that all share. None keeps an option's default.

    Parameters
    ----------
    dimensions
        The output dimension. Automatic: the rank of the rows, and for sparse ones at most 128.
    k
        Target neighbours of each row. Default: 3.
    push
        From 0 to 1: the weight of pushing, against 1 minus this for pulling. The paper has 0.5.
        Default: 0.8.
    rounds
        The first round finds the targets by the Euclidean distance of the scaled rows; each later
        one, as in the paper's multi-pass form, by the metric learned so far. Default: 5.
    steps
        The training steps in each round. Automatic: more for more rows.
    batch_size
        The rows in a batch.
    learning_rate
        A factor on the step size. Default: 1.
    noise
        The length of a random vector added to each row in each step, as a share of the rows' own.
        Default: 0.
    scaling
        How the columns are scaled before learning. Automatic: standardised, unless the rows are
        sparse.
    impostors
        Push only so many of a row's nearest impostors in each batch, so that a row deep inside
        another class weighs less. None pushes all, as the paper does.
    early_stopping
        Hold out a fifth of the supervision, and keep the step that does best on it. For noisy
        labels. Default: False.
    """

    dimensions: int | None = None
    k: int | None = None
    push: float | None = None
    rounds: int | None = None
    steps: int | None = None
    batch_size: int | None = None
    learning_rate: float | None = None
    noise: float | None = None
    scaling: Literal["standardize", "uniform", "none"] | None = None
    impostors: int | None = None
    early_stopping: bool | None = None

    _method = "lmnn"
    _kinds = ("labels",)


@dataclass(kw_only=True, repr=False, eq=False)
class Lsml(Learner):
    """Least squared-residual metric learning (Liu, Guo, Zhang, Jojic and Wang, 2012). It minimises
    the mean of max(0, d(near pair) - d(far pair))^2, plus a pull towards a prior.

    It learns from labels, quadruplets.
    `Learner` has the options that all share. None keeps an option's default.

    Parameters
    ----------
    dimensions
        Keeps the directions in which the learned metric spreads the rows most. Automatic: all.
    prior
        The `Mahalanobis` metric to stay near. None is the Euclidean distance of the scaled rows, at
        a mean square length of 1.
    prior_weight
        The weight of the LogDet divergence from the prior, per dimension. Without it the matrix
        would shrink to 0. Default: 0.05.
    quadruplets
        Quadruplets to draw from `Labels`. Automatic: one for each row, and from 500 to 10,000.
    steps
        The most iterations of L-BFGS. Default: 200.
    tolerance
        It has converged when two steps each gain less than this share of all that was gained.
        Default: 1e-2.
    scaling
        How the columns are scaled before learning. Automatic: standardised, unless the rows are
        sparse.
    """

    dimensions: int | None = None
    prior: Metric | str | PathLike[str] | None = None
    prior_weight: float | None = None
    quadruplets: int | None = None
    steps: int | None = None
    tolerance: float | None = None
    scaling: Literal["standardize", "uniform", "none"] | None = None

    _method = "lsml"
    _kinds = ("labels", "quadruplets")


@dataclass(kw_only=True, repr=False, eq=False)
class Mlkr(Learner):
    """Metric learning for kernel regression (Weinberger and Tesauro, 2007): makes a weighted mean
    of a row's neighbours predict its targets. Several targets weigh as their variances.

    It learns from targets.
    `Learner` has the options that all share. None keeps an option's default.

    Parameters
    ----------
    dimensions
        The output dimension. Automatic: the rank of the rows, and for sparse ones at most 128.
    steps
        The count of training steps. Automatic: more for more rows.
    batch_size
        The rows in a batch.
    learning_rate
        A factor on the step size. Default: 1.
    noise
        The length of a random vector added to each row in each step, as a share of the rows' own.
        Default: 0.
    scaling
        How the columns are scaled before learning. Automatic: standardised, unless the rows are
        sparse.
    early_stopping
        Hold out a fifth of the supervision, and keep the step that does best on it. For noisy
        targets. Default: False.
    """

    dimensions: int | None = None
    steps: int | None = None
    batch_size: int | None = None
    learning_rate: float | None = None
    noise: float | None = None
    scaling: Literal["standardize", "uniform", "none"] | None = None
    early_stopping: bool | None = None

    _method = "mlkr"
    _kinds = ("targets",)


@dataclass(kw_only=True, repr=False, eq=False)
class Mmc(Learner):
    """Mahalanobis metric learning for clustering (Xing, Ng, Jordan and Russell, 2002). It minimises

      (mean of d^2 over similar pairs) / 2 - log (mean of d over dissimilar pairs),

    which but for a factor on the matrix is the paper's constrained problem.

    It learns from labels, pairs.
    `Learner` has the options that all share. None keeps an option's default.

    Parameters
    ----------
    dimensions
        Keeps the directions in which the learned metric spreads the rows most. Automatic: all.
    diagonal
        Only weigh the columns. Default: False.
    prior_weight
        The weight of the LogDet divergence from the identity, per dimension. 0 is the paper's
        method, whose optimum keeps only one or two directions. Default: 1.
    pairs
        Pairs to draw from `Labels`. Automatic: two for each row, and from 1,000 to 20,000.
    steps
        The most iterations of L-BFGS. Default: 200.
    tolerance
        It has converged when two steps each gain less than this share of all that was gained.
        Default: 1e-3.
    scaling
        How the columns are scaled before learning. Automatic: standardised, unless the rows are
        sparse.
    """

    dimensions: int | None = None
    diagonal: bool | None = None
    prior_weight: float | None = None
    pairs: int | None = None
    steps: int | None = None
    tolerance: float | None = None
    scaling: Literal["standardize", "uniform", "none"] | None = None

    _method = "mmc"
    _kinds = ("labels", "pairs")


@dataclass(kw_only=True, repr=False, eq=False)
class Nca(Learner):
    """Neighbourhood components analysis (Goldberger and others, 2004): makes a row's neighbour,
    drawn with odds exp(-squared distance), likely to be of its class. Neighbours come from the
    batch.

    It learns from labels.
    `Learner` has the options that all share. None keeps an option's default.

    Parameters
    ----------
    dimensions
        The output dimension. Automatic: the rank of the rows, and for sparse ones at most 128.
    loss
        Minus the log of the chance that a row's neighbour is of its class, or 1 minus that chance.
        Default: "log".
    steps
        The count of training steps. Automatic: more for more rows.
    batch_size
        The rows in a batch.
    learning_rate
        A factor on the step size. Default: 1.
    noise
        The length of a random vector added to each row in each step, as a share of the rows' own.
        Default: 0.
    scaling
        How the columns are scaled before learning. Automatic: standardised, unless the rows are
        sparse.
    early_stopping
        Hold out a fifth of the supervision, and keep the step that does best on it. For noisy
        labels. Default: False.
    """

    dimensions: int | None = None
    loss: Literal["expected_error", "log"] | None = None
    steps: int | None = None
    batch_size: int | None = None
    learning_rate: float | None = None
    noise: float | None = None
    scaling: Literal["standardize", "uniform", "none"] | None = None
    early_stopping: bool | None = None

    _method = "nca"
    _kinds = ("labels",)


@dataclass(kw_only=True, repr=False, eq=False)
class Network(Learner):
    """Trains a small network to predict the labels, tags or targets, with a learned curve for each
    column as its first layer. So it follows the steps and thresholds of a table, as trees do.
    Rows are near if its predictions for them and its last hidden layer are alike. It needs
    thousands of rows.

    It learns from labels, targets, tags.
    `Learner` has the options that all share. None keeps an option's default.

    Parameters
    ----------
    width
        The units in each of the two hidden layers. Default: 128.
    axes
        The principal axes of the last hidden layer that follow the predictions in an embedding.
        Default: 8.
    epochs
        The most passes over the rows. It ends four after the one that does best on validation rows.
        Default: 80.
    batch_size
        The rows in a batch. Automatic: a 32nd of the rows, from 16 to 512.
    dropout
        The share of hidden units that a step leaves out. Automatic: 0.1, or for real targets 0.
    """

    width: int | None = None
    axes: int | None = None
    epochs: int | None = None
    batch_size: int | None = None
    dropout: float | None = None

    _method = "network"
    _kinds = ("labels", "targets", "tags")
    _takes_gaps = True


@dataclass(kw_only=True, repr=False, eq=False)
class Nystrom(Learner):
    """A map whose inner products approximate a kernel. It needs no supervision, and makes any
    learner that follows it in a `Pipeline` a kernel method.

    `Learner` has the options that all share. None keeps an option's default.

    Parameters
    ----------
    kernel
        The kernel. An empty bandwidth becomes the mean distance between rows. Default: "rbf".
    bandwidth
        The kernel's bandwidth.
    degree
        The degree of the polynomial kernel.
    landmarks
        The count of landmarks. Automatic: 256, or all rows if there are fewer.
    rank
        Keep only so many eigenvectors of the landmarks' kernel matrix.
    landmark_choice
        How the landmarks are placed. Automatic: k-means for an RBF kernel with at least 4 rows to a
        landmark, else random.
    landmark_rows
        Your own landmarks, as raw rows.
    scaling
        How the columns are scaled before learning. Automatic: standardised, unless the rows are
        sparse.
    """

    kernel: (
        Literal[
            "rbf", "exponential", "laplacian", "chi_squared", "hellinger", "polynomial", "linear"
        ]
        | None
    ) = None
    bandwidth: float | None = None
    degree: int | None = None
    landmarks: int | None = None
    rank: int | None = None
    landmark_choice: Literal["random", "kmeans"] | None = None
    landmark_rows: ArrayLike | None = None
    scaling: Literal["standardize", "uniform", "none"] | None = None

    _method = "nystrom"
    _kinds = ()


@dataclass(kw_only=True, repr=False, eq=False)
class Rca(Learner):
    """Relevant components analysis (Bar-Hillel and others, 2005): whitens the scatter within groups
    of rows that are known to belong together. A row in no group gets a label of its own.

    It learns from labels.
    `Learner` has the options that all share. None keeps an option's default.

    Parameters
    ----------
    dimensions
        Keeps the directions of most total scatter per scatter within groups. Automatic: all.
    shrinkage
        From 0 to 1: how far the scatter within groups moves towards the identity. Automatic:
        dimensions / (dimensions + samples).
    scaling
        How the columns are scaled before learning. Automatic: standardised, unless the rows are
        sparse.
    """

    dimensions: int | None = None
    shrinkage: float | None = None
    scaling: Literal["standardize", "uniform", "none"] | None = None

    _method = "rca"
    _kinds = ("labels",)


@dataclass(kw_only=True, repr=False, eq=False)
class Rkml(Learner):
    """Regression kernel metric learning (Feng, Jin and Jain, ICCV 2013): the kernel metric whose
    similarities are closest, in least squares, to those of the rows' targets. A closed form.

    An empty option is chosen by generalised cross-validation, and the report gives its value.

    It learns from labels, targets, tags.
    `Learner` has the options that all share. None keeps an option's default.

    Parameters
    ----------
    kernel
        The kernel. For histograms, take the Hellinger kernel. Default: "rbf".
    bandwidth
        The kernel's bandwidth.
    degree
        The degree of the polynomial kernel.
    landmarks
        The count of landmarks. Automatic: 60 sqrt(rows), at most 4,000, halved while that does
        about as well.
    rank
        Keep only so many eigenvectors of the landmarks' kernel matrix. None keeps all.
    ridge
        Added to the diagonal of the kernel matrix. 0 with a rank is the paper's method.
    method
        How the regression is solved: on landmarks, on all rows, or by the paper's literal formula.
        Default: "nystrom".
    tag_form
        Whether tags are taken as they are, or smoothed as in the paper. Automatic: soft for up to
        2,000 tags.
    landmark_choice
        How the landmarks are placed. Automatic: k-means for an RBF kernel with at least 4 dense
        rows to a landmark, else random.
    landmark_rows
        Your own landmarks, as raw rows.
    scaling
        How the columns are scaled before learning. Histogram and custom kernels always take the
        rows as given.
    """

    kernel: (
        Literal[
            "rbf", "exponential", "laplacian", "chi_squared", "hellinger", "polynomial", "linear"
        ]
        | None
    ) = None
    bandwidth: float | None = None
    degree: int | None = None
    landmarks: int | None = None
    rank: int | None = None
    ridge: float | None = None
    method: Literal["nystrom", "exact", "literal"] | None = None
    tag_form: Literal["raw", "soft"] | None = None
    landmark_choice: Literal["random", "kmeans"] | None = None
    landmark_rows: ArrayLike | None = None
    scaling: Literal["standardize", "uniform", "none"] | None = None

    _method = "rkml"
    _kinds = ("labels", "targets", "tags")


@dataclass(kw_only=True, repr=False, eq=False)
class Scml(Learner):
    """Sparse compositional metric learning (Shi, Bellet and Sha, 2014): M = sum w_i b_i b_i' for a
    few of many given directions b_i. Over w >= 0 it minimises

      mean of hinge(1 + d^2(anchor, positive) - d^2(anchor, negative)) + sparsity sum w_i.

    The hinge's corner is rounded: it is z^2 / 2 from 0 to 1, and z - 1/2 beyond.

    It learns from labels, triplets.
    `Learner` has the options that all share. None keeps an option's default.

    Parameters
    ----------
    dimensions
        Keeps the directions in which the learned metric spreads the rows most. Automatic: all.
    sparsity
        The weight of the L1 penalty, for directions of length 1 among scaled rows of a mean square
        length of 1. Default: 1e-4.
    basis_size
        How many directions to find, by discriminant analysis around random rows. Automatic: 64 more
        than twice the rank of the rows.
    basis
        Your own directions instead, each a row that acts on raw rows.
    anchors
        From `Labels`: the most rows that get triplets, of their 3 nearest class-mates and 10
        nearest other rows. Default: 500.
    steps
        The most iterations of L-BFGS. Default: 200.
    tolerance
        It has converged when two steps each gain less than this share of all that was gained.
        Default: 1e-3.
    scaling
        How the columns are scaled before learning. Automatic: standardised, unless the rows are
        sparse.
    """

    dimensions: int | None = None
    sparsity: float | None = None
    basis_size: int | None = None
    basis: ArrayLike | None = None
    anchors: int | None = None
    steps: int | None = None
    tolerance: float | None = None
    scaling: Literal["standardize", "uniform", "none"] | None = None

    _method = "scml"
    _kinds = ("labels", "triplets")


@dataclass(kw_only=True, repr=False, eq=False)
class Sdml(Learner):
    """Sparse determinant metric learning (Qi, Tang, Zha, Chua and Zhang, 2009): a matrix with few
    entries off its diagonal. On the scaled columns, at a mean variance of 1, it minimises

      tr(C M) - log det M + sparsity sum_{i != j} |M_ij|,   C = P + eta (C_similar - C_dissimilar).

    P is the inverse of the prior, and the last two are the mean outer products of the pairs'
    differences.

    It learns from labels, pairs.
    `Learner` has the options that all share. None keeps an option's default.

    Parameters
    ----------
    dimensions
        Keeps the directions in which the learned metric spreads the rows most. Automatic: all.
    sparsity
        The weight of the L1 penalty on the entries off the diagonal. Default: 0.01.
    balance
        The pairs' weight eta, as a share of the largest value, up to 1/2, that keeps C positive
        definite. Beyond that value there is no minimum. Default: 0.95.
    shrinkage
        From 0 to 1: how far P moves from the rows' covariance to the identity, which are the
        paper's two priors. Default: 0.2.
    pairs
        Pairs to draw from `Labels`. Automatic: two for each row, and from 1,000 to 20,000.
    steps
        The most sweeps over the columns. Default: 100.
    tolerance
        It has converged when a sweep changes no entry of the inverse of M by more than this.
        Default: 1e-4.
    scaling
        How the columns are scaled before learning. Automatic: standardised, unless the rows are
        sparse.
    """

    dimensions: int | None = None
    sparsity: float | None = None
    balance: float | None = None
    shrinkage: float | None = None
    pairs: int | None = None
    steps: int | None = None
    tolerance: float | None = None
    scaling: Literal["standardize", "uniform", "none"] | None = None

    _method = "sdml"
    _kinds = ("labels", "pairs")


@dataclass(kw_only=True, repr=False, eq=False)
class Whitening(Learner):
    """Principal components, each scaled to variance 1. It needs no supervision.

    `Learner` has the options that all share. None keeps an option's default.

    Parameters
    ----------
    dimensions
        The output dimension. Automatic: the rank of the rows.
    whiten
        False leaves the components their own variances: plain PCA. Default: True.
    shrinkage
        From 0 to 1: how far each variance moves towards their mean before it is divided by.
        Default: 0.
    scaling
        How the columns are scaled before learning. Automatic: standardised, unless the rows are
        sparse.
    """

    dimensions: int | None = None
    whiten: bool | None = None
    shrinkage: float | None = None
    scaling: Literal["standardize", "uniform", "none"] | None = None

    _method = "whitening"
    _kinds = ()
