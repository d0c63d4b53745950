#include "profile/margins.hpp"

#include <boost/math/distributions/normal.hpp>

namespace ktpg {
Margins::Margins(const Noise& noise, double safe_probability)
    : noise_(noise), quantile_(normal_quantile(safe_probability)) {}

double normal_quantile(double probability) {
  using Policy = boost::math::policies::policy<boost::math::policies::promote_double<false>>;
  return quantile(boost::math::normal_distribution<double, Policy>(), probability);
}
}  // namespace ktpg
