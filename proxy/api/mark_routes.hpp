#pragma once

#include "proxy/api/context.hpp"
#include "proxy/controls/marks.hpp"

namespace mcpgate::api {

transport::Task<Answer> list_marks(Context& context, controls::Marks& marks);
transport::Task<Answer> clear_marks(Context& context, controls::Marks& marks);

}  // namespace mcpgate::api
