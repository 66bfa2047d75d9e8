// Emits the variants that shipped records name, each for the device that it was tuned on.
#include <kiln/tune/bundled.hpp>

#include <algorithm>
#include <utility>
#include <vector>

#include "io/text.hpp"
#include "tune/records/record_store.hpp"

namespace kiln::detail::records {
namespace {

class VariantBundler {
 public:
  VariantBundler(std::string_view name, const VariantFamily& family, const BundledOptions& options)
      : family_(family), options_(options), default_(family.space.default_configuration()) {
    kernel_.name = name;
    kernel_.rank = options.rank;
    if (options.rank == 0 || options.rank > ProblemShape::max_rank)
      refuse("a shape has 1 to ", ProblemShape::max_rank, " sizes, not ", options.rank,
             "; set the option rank");
  }

  BundledKernel run() {
    add_variant(default_, variant_of(default_), options_.target);
    RecordStore store({.folder = "", .shipped = options_.records});
    const std::string& name = options_.records_name.empty() ? kernel_.name : options_.records_name;
    const RecordStore::List list = store.of(name);
    if (const auto problems = store.problems(); !problems.empty()) throw Error(problems.front());
    if (list->empty() && !options_.records.empty())
      refuse("no record is named '", name, "'; set the option records_name to the name given to tuned");
    for (const SharedRecord& record : *list) {
      if (record->basis != Basis::tuned) continue;
      if (const std::string why = add_record(*record); !why.empty())
        kernel_.notes.push_back(join("Left out ", record_text(*record), ": ", why, "."));
    }
    return std::move(kernel_);
  }

 private:
  template <class... Parts>
  [[noreturn]] void refuse(const Parts&... parts) const {
    throw UsageError(join("tuned kernel '", kernel_.name, "': ", parts...));
  }

  [[nodiscard]] AnyVariant variant_of(const Configuration& configuration) const {
    return family_.make(family_.space, family_.space.values_of(configuration).data());
  }

  [[nodiscard]] std::string text_of(const SizeFormula& formula) const {
    if (formula.rank() > kernel_.rank)
      refuse("the formula ", formula.to_string(), " needs a shape of ", formula.rank(),
             " sizes; set the option rank");
    return formula.to_string();
  }

  std::size_t add_variant(const Configuration& configuration, const AnyVariant& variant,
                          const Target& target) {
    if (!variant.grid_formula || variant.precondition_formulas.size() != variant.preconditions.size()) {
      refuse(
          "C cannot call the C++ function that gives a variant's grid or precondition; write a formula, as "
          "in variant(kernel, grid(problem_size(0) / 4)).where(problem_size(0) % 4 == 0)");
    }
    const GridFormula& formula = *variant.grid_formula;
    // A record may list the parameters in any order.
    const Configuration ordered =
        family_.space.configuration_of(family_.space.values_of(configuration).data());
    BundledVariant added{
        variant.emit(target).generated, target, ordered.to_string(), {}, {}, formula.local_size()};
    for (const SizeFormula& condition : variant.precondition_formulas)
      added.conditions.push_back(text_of(condition));
    for (const SizeFormula& size : formula.size()) added.grid.push_back(text_of(size));
    for (std::size_t d = 0; formula.size().empty() && d < kernel_.rank; ++d)
      added.grid.push_back(text_of(problem_size(d)));
    // This throws now what every launch would, as for a local size with too many dimensions.
    static_cast<void>(formula(ProblemShape(std::vector<std::size_t>(kernel_.rank, 1))));

    std::vector<BundledVariant>& variants = kernel_.variants;
    const auto same = std::ranges::find_if(variants, [&](const BundledVariant& other) {
      return other.configuration == added.configuration && other.generated.text == added.generated.text;
    });
    const auto index = static_cast<std::size_t>(same - variants.begin());
    if (same == variants.end()) variants.push_back(std::move(added));
    return index;
  }

  /// Returns why the record cannot serve, or nothing.
  std::string add_record(const TuningRecord& record) {
    if (record.shape.sizes().size() != kernel_.rank) return "its shape has another number of sizes";
    if (!family_.space.point_of(record.configuration)) return "it is not in the search space";
    const AnyVariant variant = variant_of(record.configuration);
    if (stable_hash(variant.emit(record.target).generated.text) != record.source)
      return "the kernel's source has changed since";

    Target target = record.target;
    target.math = options_.target.math;
    target.checked = options_.target.checked;
    target.sm_90a = false;  // Only Kiln's own build can retarget a kernel.
    const std::size_t index = add_variant(record.configuration, variant, target);
    // As in a `Tuned`, the default needs no proof, and a record whose grid has changed has lost its own.
    const bool is_default = kernel_.variants[index].configuration == kernel_.variants[0].configuration;
    const Match trust = is_default ? Match::related_device : std::min(options_.trust, Match::related_device);
    if (trust == Match::exact && !is_for_grid(record, variant.grid(record.shape)))
      return "its grid has changed since";
    kernel_.records.push_back({index,
                               {record.shape.sizes().begin(), record.shape.sizes().end()},
                               record.platform,
                               record.device,
                               record.driver,
                               record.target,
                               !record.flags.empty() || target != record.target,
                               static_cast<int>(trust) + 1});
    return {};
  }

  const VariantFamily& family_;
  const BundledOptions& options_;
  Configuration default_;
  BundledKernel kernel_;
};

}  // namespace

BundledKernel bundled_kernel(std::string_view name, const VariantFamily& family,
                             const BundledOptions& options) {
  return VariantBundler(name, family, options).run();
}

}  // namespace kiln::detail::records
