// The module mensura._core: `Model`, with keyword arguments for its options. Its Python objects
// never change, so any thread may use one; a change returns a new one. _core.pyi has the types.

#include <mensura/metric/any_metric.hpp>
#include <mensura/metric/curvilinear.hpp>
#include <mensura/metric/low_rank_update.hpp>
#include <mensura/metric/mahalanobis.hpp>
#include <mensura/metric/normalized.hpp>
#include <mensura/model/retrieval.hpp>
#include <mensura/simd/instruction_set.hpp>
#include <mensura/store/index_contents.hpp>
#include <mensura/store/input_file.hpp>

#include "instances/search.hpp"
#include "results.hpp"
#include "table/vector_cells.hpp"

namespace bindings {
namespace {

using mensura::AnyMetric;
using mensura::Control;
using mensura::Mahalanobis;
using mensura::detail::apart_reason;

/// A copy of `model` after `change(the copy, control)`.
template <std::invocable<Model&, const Control&> Change>
Model changed(Model model, const Keywords& given, const Change& change) {
  run_watched(given, [&](const Control& control) { change(model, control); });
  return model;
}

/// L of a linear metric on plain numbers, which may then compare by cosine; else None.
nb::object factor_of(const Model& model) {
  return with_metric(model, [&]<mensura::Real S>(const AnyMetric<S>& metric) -> nb::object {
    const auto* const cosine = metric.template get_if<mensura::Normalized<AnyMetric<S>>>();
    const AnyMetric<S>& inner = cosine != nullptr ? cosine->inner() : metric;
    if (model.metadata().encoder) return nb::none();
    if (const auto* const linear = inner.template get_if<Mahalanobis<S>>())
      return to_array(linear->factor());
    if (cosine != nullptr && (inner.template get_if<mensura::LowRankUpdate<S>>() != nullptr ||
                              inner.template get_if<mensura::Euclidean<S>>() != nullptr)) {
      const Index width = inner.input_dimension();
      return to_array<S>(inner.embed(Matrix<S>::Identity(width, width)).transpose());
    }
    const auto* const curves = inner.template get_if<mensura::Curvilinear<S>>();
    return curves != nullptr && curves->degree() == 1 ? to_array(curves->to_mahalanobis().factor())
                                                      : nb::none();
  });
}

void bind_fitting(nb::class_<Model>& model) {
  model.def_static("fit", [](const Data& data, const nb::kwargs& keywords) {
    const Keywords given(keywords);
    const mensura::FitOptions options = fit_options(given);
    auto fitted =
        run(given, [&](const Control& control) { return Model::fit(data, options, control); });
    return std::pair(std::move(fitted.model), describe(fitted.report));
  });
  model.def_static("compare", [](const Data& data, const nb::kwargs& keywords) {
    const Keywords given(keywords);
    const mensura::FitOptions options = fit_options(given);
    const mensura::CompareOptions how{given.get<Index>("folds")};
    return describe(run(given, [&](const Control& control) {
      return Model::compare(data, options, how, control);
    }));
  });
  model.def_static("linear", [](const Array2<double>& array, bool is_factor, bool in_double) {
    const Matrix<double> values = view_of(array);
    const auto precision = in_double ? mensura::Precision::float64 : mensura::Precision::float32;
    return without_gil([&] {
      return is_factor ? model_from_factor(values, precision)
                       : model_from_matrix(values, precision);
    });
  });
  model.def("refine", [](const Model& self, const nb::kwargs& keywords) {
    const Keywords given(keywords);
    const mensura::RefineOptions options = refine_options(given);
    const auto choice =
        run(given, [&](const Control& control) { return refine(self, options, control); });
    return std::pair(choice.metric, describe(choice));
  });
}

void bind_storage(nb::class_<Model>& model) {
  model.def_static("load", [](const std::filesystem::path& path) {
    return run(Keywords({}),
               [&](const Control& control) { return Model::load(path, {}, control); });
  });
  model.def("save", [](const Model& self, const std::filesystem::path& path) {
    without_gil([&] { self.save(path); });
  });
  model.def("__getstate__", [](const Model& self) {
    std::ostringstream out;
    self.save(out);
    return nb::bytes(out.view().data(), out.view().size());
  });
  model.def("__setstate__", [](Model& self, const nb::bytes& state) {
    std::string bytes(state.c_str(), state.size());
    std::construct_at(&self,
                      Model::load(mensura::InputFile::from_bytes(std::move(bytes), "pickle")));
  });
}

void bind_answers(nb::class_<Model>& model) {
  model.def("predict", [](const Model& self, const Data& queries, const nb::kwargs& keywords) {
    const Keywords given(keywords);
    const mensura::PredictOptions options = predict_options(given);
    return describe(
        run(
            given, [&](const Control& control) { return self.predict(queries, options, control); },
            queries.is_one_row()),
        self, options);
  });
  model.def("search", [](const Model& self, const nb::kwargs& keywords) {
    const Keywords given(keywords);
    const auto queries = given.get<Data>("queries");
    const mensura::SearchOptions options = search_options(given);
    std::vector<Hit> hits;
    const auto keep = [&](const mensura::NearRow& query, std::vector<mensura::NearRow> nearest) {
      add_hits(query.row, std::move(nearest), hits);
    };
    run_watched(
        given,
        [&](const Control& control) {
          if (!queries) {
            check_neighbours_fit(self, self.size(), std::min(options.k, self.size()));
            self.search_each({}, options, keep, control);
            return;
          }
          for (Index query = 0; auto& nearest : self.search(*queries, options, control))
            add_hits(query++, std::move(nearest), hits);
        },
        queries && queries->is_one_row() && !options.expand && !options.rerank);
    return describe(hits, self);
  });
  model.def("known_rows",
            [](const Model& self, const Texts& ids) { return describe(self.known_rows(ids)); });
  model.def("embed", [](const Model& self, const Data& rows, bool are_queries,
                        const nb::kwargs& keywords) {
    return to_array(run(
        Keywords(keywords),
        [&](const Control& control) {
          return are_queries ? self.embed_queries(rows, control) : self.embed(rows, control);
        },
        rows.is_one_row()));
  });
  model.def("explain", [](const Model& self, const Data& rows, const nb::kwargs& keywords) {
    const Keywords given(keywords);
    auto other = given.get<Data>("other");
    if (const auto id = given.get<std::string>("id")) other = self.known_rows({*id});
    return describe(run(given, [&](const Control& control) {
      return other ? self.explain(rows, *other, control) : self.explain(rows, control);
    }));
  });
  model.def("check", [](const Model& self, const Data& rows, const nb::kwargs& keywords) {
    return describe(
        run(Keywords(keywords), [&](const Control& control) { return self.check(rows, control); }));
  });
  model.def("evaluate", [](const Model& self, const Data& rows, const nb::kwargs& keywords) {
    const Keywords given(keywords);
    const auto queries = given.get<Data>("queries");
    const Supervision supervision = given.get<Supervision>("matches").value_or(Supervision());
    const Labels labels = labels_from(given, "labels").value_or(Labels());
    const Labels query_labels = labels_from(given, "query_labels").value_or(Labels());
    const mensura::RetrievalOptions options = retrieval_options(given);
    return describe(run(given, [&](const Control& control) {
      if (!queries) return evaluate_retrieval(self, rows, labels, options, control);
      if (const auto* const matches = supervision.get_if<mensura::Matches>())
        return evaluate_retrieval(self, *queries, rows, *matches, options, control);
      return evaluate_retrieval(self, *queries, query_labels, rows, labels, options, control);
    }));
  });
}

void bind_matching(nb::class_<Model>& model) {
  const auto bind = [&](const char* name, auto member) {
    model.def(name, [member](const Model& self, const Data& rows, const nb::kwargs& keywords) {
      const Keywords given(keywords);
      const mensura::LinkOptions options = link_options(given);
      const Index count = given.get<Index>("count").value_or(0);
      return describe(run(given, [&](const Control& control) {
        if constexpr (requires { (self.*member)(rows, count, options, control); }) {
          return (self.*member)(rows, count, options, control);
        } else {
          return (self.*member)(rows, options, control);
        }
      }));
    });
  };
  bind("link", &Model::link);
  bind("duplicates", &Model::duplicates);
  bind("ask_about_links", &Model::ask_about_links);
  bind("ask_about_duplicates", &Model::ask_about_duplicates);
}

void bind_changes(nb::class_<Model>& model) {
  model.def("with_rows", [](const Model& self, const Data& rows, const nb::kwargs& keywords) {
    const Keywords given(keywords);
    const mensura::AddOptions options = add_options(given);
    return changed(self, given,
                   [&](Model& copy, const Control& control) { copy.add(rows, options, control); });
  });
  model.def("without_ids", [](const Model& self, const Texts& ids) {
    return changed(self, Keywords({}), [&](Model& copy, const Control&) { copy.remove(ids); });
  });
  model.def("without_partition", [](const Model& self, const std::string& name) {
    return changed(self, Keywords({}),
                   [&](Model& copy, const Control&) { copy.remove_partition(name); });
  });
  model.def("without_rows", &Model::without_rows);
  model.def("with_answer_column", [](const Model& self, const std::string& name, bool has_targets) {
    using enum mensura::ColumnRole;
    mensura::Schema schema = self.schema();
    if (!schema.has_names || !schema.name(input) || schema.find(name) != nullptr) return self;
    std::erase_if(schema.columns, [](const auto& each) {
      return each.reason == apart_reason && each.role != partition;
    });
    for (mensura::ColumnSchema& each : schema.columns) {
      if (each.role == label || each.role == target) each.role = ignored;
    }
    schema.columns.push_back(
        {.name = name, .role = has_targets ? target : label, .reason = apart_reason});
    mensura::Metadata metadata = self.metadata();
    metadata.schema = schema;
    return with_metric(self, [&](const auto& metric) { return Model(metric, metadata); });
  });
  model.def("within", [](const Model& self, const Texts& ids, const nb::kwargs& keywords) {
    return run(Keywords(keywords),
               [&](const Control& control) { return self.within(ids, control); });
  });
  model.def("with_vote", [](const Model& self, const nb::kwargs& keywords) {
    const Keywords given(keywords);
    const bool starts_anew = given.get<bool>("anew").value_or(false);
    const mensura::Vote vote = vote_options(given).applied_to(
        starts_anew ? self.metadata().vote.value_or(mensura::Vote{}) : self.vote());
    return changed(self, given,
                   [&](Model& copy, const Control& control) { copy.set_vote(vote, control); });
  });
  model.def("with_threshold", [](Model self, const nb::kwargs& keywords) {
    const Keywords given(keywords);
    auto distance = given.get<double>("distance");
    const auto kept = given.get<double>("kept");
    const auto held_out = given.get<Data>("held_out");
    run_watched(given, [&](const Control& control) {
      if (kept) distance = self.calibrate_threshold(*kept, held_out, control);
      self.set_threshold(distance);
    });
    return std::pair(self, distance);
  });
  model.def("with_note", [](Model self, const std::string& name, const std::string& text) {
    self.set_note(name, text);
    return self;
  });
}

/// "records", "labels", "targets", "tags", "rows" for known rows with none of those, or "".
std::string_view kind_of(const Model& model) {
  if (model.metadata().matcher) return "records";
  if (!model.has_index()) return "";
  const mensura::IndexContents& has = model.contents();
  if (has.labels) return "labels";
  if (has.targets) return "targets";
  return has.tags ? "tags" : "rows";
}

/// Those of the training table, with a vector as one. None if it had no names.
Texts column_names(const Model& model) {
  Labels names;
  for (const mensura::ColumnSchema& each : model.schema().columns) {
    if (model.schema().has_names && each.reason != apart_reason)
      names.add_class(mensura::detail::vector_name(each.name));
  }
  return model.schema().name(mensura::ColumnRole::input) ? names.classes() : Texts();
}

void bind_schema(nb::class_<Model>& model) {
  model.def_prop_ro("column_names", column_names);
  model.def_prop_ro("takes_arrays", [](const Model& self) {
    if (self.metadata().encoder) return false;
    const Index names = std::ssize(column_names(self));
    return names == 0 || names == self.input_dimension();
  });
  model.def("column_for", [](const Model& self, std::string_view role) {
    return self.schema().name(value_called(role, mensura::ColumnRole::left_out, "the role"));
  });
  model.def("ignores_zone", [](const Model& self, std::string_view name) {
    const mensura::ColumnSchema* const column = self.schema().find(name);
    return column != nullptr && column->spelling.takes_any_unit;
  });
}

void bind_properties(nb::class_<Model>& model) {
  model.def("__repr__", [](const Model& self) {
    return nb::str("<{}, {} outputs>")
        .format(self.metadata().note("method").value_or("given"), self.output_dimension());
  });
  model.def_prop_ro("size", &Model::size);
  model.def_prop_ro("classes", &Model::classes);
  model.def_prop_ro("ids", &Model::ids);
  model.def_prop_ro("tags", [](const Model& self) {
    const std::optional<mensura::Tags>& tags = self.contents().tags;
    return tags ? tags->names() : Texts();
  });
  model.def_prop_ro("voters", [](const Model& self) { return self.vote().k; });
  model.def_prop_ro("output_dimension", &Model::output_dimension);
  model.def_prop_ro("notes", [](const Model& self) { return self.metadata().notes; });
  model.def_prop_ro("id_type", [](const Model& self) { return to_string(self.info().id_type); });
  model.def_prop_ro("kind", kind_of);
  model.def_prop_ro("factor", factor_of);
}

}  // namespace
}  // namespace bindings

NB_MODULE(_core, core) {  // NOLINT: the macro's own code
  using namespace bindings;
  nb::set_leak_warnings(false);  // A daemon thread keeps its objects to the end.
  nb::register_exception_translator(translate_errors);
  numpy_empty = nb::object(nb::module_::import_("numpy").attr("empty")).release();
  core.attr("version") = MENSURA_VERSION;
  core.def("instruction_set", [] { return to_string(mensura::instruction_set()); });
  bind_data(core);
  bind_supervision(core);
  nb::class_<Model> model(core, "Model");
  bind_fitting(model);
  bind_storage(model);
  bind_answers(model);
  bind_matching(model);
  bind_changes(model);
  bind_schema(model);
  bind_properties(model);
}
