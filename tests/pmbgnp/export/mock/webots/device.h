#include "robot.h"
typedef enum { WB_NODE_NO_NODE, WB_NODE_COMPASS, WB_NODE_GPS } WbNodeType;
WbNodeType wb_device_get_node_type(WbDeviceTag dt);
