#pragma once

namespace Ops::Base {
enum ViewErrorCode { CUBE_INNER_ERROR = 69999, VECTOR_INNER_ERROR = 89999 };
}
