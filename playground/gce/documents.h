#pragma once

#include "playground/gce/compute.h"

// The JSON of Compute Engine's resources.
namespace bellows::gcp {

Json manager_document(const GroupState& group);
Json member_document(const GroupState& group, const Vm& vm);
Json template_document(const GroupState& group);
Json machine_type_document(const std::string& zone, const std::string& name, MachineShape shape);
Json region_document();
Json operation_document(const Operation& operation);

Reply error_reply(int status, std::string_view reason, std::string_view message);

}  // namespace bellows::gcp
