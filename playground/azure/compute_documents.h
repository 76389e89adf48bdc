#pragma once

#include "playground/azure/exchange.h"

namespace bellows::arm {

std::string scale_set_id(const Cloud& cloud, const Pool& pool);
std::string etag_of(const PoolState& pool);

Json scale_set_document(const Cloud& cloud, const PoolState& pool);
Json instance_view(const PoolState& pool, const Vm& vm);

// As its scale set lists it. A Flexible one gives little more than the name.
Json instance_document(const Cloud& cloud, const PoolState& pool, const Vm& vm, bool with_view);

// As the resource group lists it.
Json vm_document(const Cloud& cloud, const PoolState& pool, const Vm& vm, bool with_view);

}  // namespace bellows::arm
