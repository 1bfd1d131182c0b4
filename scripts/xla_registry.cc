// Lets xla_table.py call the parts of TensorFlow's registry of XLA kernels that Python cannot reach.

#include <string>
#include <unordered_set>

namespace tensorflow {
struct XlaOpRegistry {
  static const std::unordered_set<std::string>* CompileTimeConstantInputArgNames(const std::string& op);
};
}  // namespace tensorflow

// Whether the kernels of `op` declare that they need the value of `input` while they compile.
extern "C" bool needs_value(const char* op, const char* input) {
  const auto* names = tensorflow::XlaOpRegistry::CompileTimeConstantInputArgNames(op);
  return names != nullptr && names->count(input) > 0;
}
